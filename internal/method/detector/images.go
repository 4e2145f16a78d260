package detector

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/convnet"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/rows"
)

// looksAtPatches reports whether a defect may lie anywhere and look alike everywhere, as on photos and textures.
func looksAtPatches(r *method.Request) bool {
	c := r.Config
	return c.Network == convnet.Conv || convnet.Possible(r) && c.Anomalous == "" && c.Population <= 1 && convnet.LikePhotos(r)
}

// An imagePlan trains one convolutional autoencoder, and sets checks of patches beside it.
type imagePlan struct {
	minibatch.Plan
	schema *feature.Schema
}

func resolveImages(r *method.Request) (method.Plan, error) {
	// Finding the usual look takes less work than rebuilding it as well as can be.
	const workShare, rate, whitening, heldOutParts = 0.4, 1e-2, 0.65, 4
	switch c := r.Config; {
	case c.Anomalous != "":
		return nil, configure.Errorf("anomalous", "only dense networks learn from known anomalies; leave `network` out, or train on the `normal` class alone")
	case c.Population > 1:
		return nil, configure.Errorf("population", "`task=anomaly` trains one convolutional network; leave `population` or `network` out")
	}
	s, err := minibatch.ResolveConvolutional(r)
	if err != nil {
		return nil, err
	}
	p, err := minibatch.Resolve(r, s, minibatch.Recipe{Rate: rate, Whitening: whitening, Population: 1, WorkShare: workShare})
	clear(r.Resolved.Set) // The task has no such settings.
	if r.Validation == nil {
		p.HeldOut = min(r.Table.Len()/heldOutParts, anomaly.ReliableRows(cmp.Or(r.Config.FalseAlarmRate, anomaly.DefaultFalseAlarmRate)))
	}
	r.Note("training a network of %s, whose errors are checked patch by patch, beside contrast and brightness", convnet.Describe(s.Net))
	return imagePlan{p, r.Schema}, err
}

func (p imagePlan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	result, stopped := p.FitAlone(run, data)
	if result == nil {
		return nil, stopped
	}
	trained, width := data.Rows.Sample(rows.AllBut(data.Rows.Len(), result.HeldOut)), p.schema.Width()
	scorer, err := anomaly.Define(run.Pool, p.schema, result.Model.Members, trained, nil)
	if err != nil {
		return nil, err
	}
	d := patchDetector(min(p.schema.Image.Height, p.schema.Image.Width))
	d.Space = model.Space{Centre: make([]float32, width), Gain: slices.Repeat([]float32{1}, width)}
	result.Evidence = anomaly.Evidence{Trained: trained, Scorer: anomaly.WithDetector(scorer, d)}
	return result, stopped
}

// patchDetector has a check for each way in which a place, or the whole frame, can be too high or too low.
func patchDetector(shortestSide int) *model.Detector {
	const smallWindow, largeWindow, windowHandicap = 5, 11, 1.5
	d := &model.Detector{Parts: model.Parts{&model.Reconstruction{}}}
	for _, side := range []int{0, smallWindow, largeWindow} {
		for _, measure := range []string{model.Error, model.Contrast, model.Brightness} {
			if side < shortestSide {
				d.Parts = append(d.Parts, &model.Patches{Measure: measure, Side: side}, &model.Patches{Measure: measure, Side: side, Low: true})
			}
		}
	}
	check := func(name string, summed ...model.Patches) {
		c := model.Check{Name: name, Weights: make([]float32, len(d.Parts))}
		// Most defects raise the error. So many other checks would drown it, unless they speak up only for rare images.
		if summed[0] != (model.Patches{Measure: model.Error, Side: smallWindow}) {
			c.Onset, c.Handicap = onset, windowHandicap
		}
		for i, part := range d.Parts[1:] {
			if slices.Contains(summed, *part.(*model.Patches)) {
				c.Weights[1+i] = 1
			}
		}
		d.Checks = append(d.Checks, c)
	}
	for _, part := range d.Parts[1:] {
		p, level, area := *part.(*model.Patches), "high", "the frame"
		if p.Low {
			level = "low"
		}
		if p.Side > 0 {
			area = fmt.Sprintf("%d×%[1]d pixels", p.Side)
		}
		check(fmt.Sprint(level, " ", p.Measure, " in ", area), p)
	}
	// A blurred frame is easier to rebuild than a sharp one of its contrast.
	check("blur", model.Patches{Measure: model.Error, Low: true}, model.Patches{Measure: model.Contrast})
	return d
}
