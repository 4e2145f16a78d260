package detector

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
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

// An imagePlan trains one convolutional autoencoder, and sets discriminators and checks of patches beside it.
type imagePlan struct {
	minibatch.Plan
	schema         *feature.Schema
	discriminators []discriminator
	// clean says that the user vouches for every image.
	clean bool
	// share is the part of the run that the autoencoder takes, and a discriminator for each unit of effort.
	share float64
}

func resolveImages(r *method.Request) (method.Plan, error) {
	// Finding the usual look takes less work than rebuilding it as well as can be.
	const workShare, heldOutParts = 0.2, 4
	switch c, image := r.Config, r.Schema.Image; {
	case image != nil && min(image.Height, image.Width) < 2:
		return nil, configure.Errorf("network", "`task=anomaly` looks at patches, and these images are one pixel thin; leave `network` out")
	case c.Anomalous != "":
		return nil, configure.Errorf("anomalous", "only dense networks learn from known anomalies; leave `network` out, or train on the `normal` class alone")
	case c.Population > 1:
		return nil, configure.Errorf("population", "`task=anomaly` trains one convolutional network; leave `population` or `network` out")
	}
	s, err := minibatch.ResolveConvolutional(r)
	if err != nil {
		return nil, err
	}
	p := imagePlan{schema: r.Schema, clean: r.Config.Normal != ""}
	if p.Plan, err = minibatch.Resolve(r, s, minibatch.Recipe{Rate: minibatch.Rate, Whitening: descent.UsualWhitening, Population: 1, WorkShare: workShare}); err != nil {
		return nil, err
	}
	clear(r.Resolved.Set) // The task has no such settings.
	if r.Validation == nil {
		p.HeldOut = min(r.Table.Len()/heldOutParts, anomaly.ReliableRows(cmp.Or(r.Config.FalseAlarmRate, anomaly.DefaultFalseAlarmRate)))
	}
	effort := 1.0
	for _, f := range faults(r.Schema) {
		d, err := planDiscriminator(f, &p.Plan)
		if err != nil {
			return nil, err
		}
		p.discriminators, effort = append(p.discriminators, d), effort+d.effort
	}
	p.share = (1 - p.Closing) / effort
	p.Closing = 1 - p.share
	r.Note("training a network of %s, whose errors are checked patch by patch, and others that learn from made-up defects, blurred frames and inverted ones", convnet.Describe(s.Net))
	return p, nil
}

func (p imagePlan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	result, stopped := p.FitAlone(run, data)
	if result == nil {
		return nil, stopped
	}
	list, image := rows.AllBut(data.Rows.Len(), result.HeldOut), p.schema.Image
	trained := data.Rows.Sample(list)
	scorer, err := anomaly.Define(run.Pool, p.schema, result.Model.Members, trained, nil)
	if err != nil {
		return nil, err
	}
	d, units := patchDetector(min(image.Height, image.Width)), standardise(trained, image.Channels)
	d.Space = model.Space{Centre: slices.Repeat(units.Mean, image.Height*image.Width), Gain: slices.Repeat([]float32{units.Gain}, image.Size())}
	for i, finder := range p.discriminators {
		var part *model.Discriminator
		if stopped == nil {
			part, stopped = finder.fit(run, data.Rows, list, units, p.share*finder.effort, run.Key.With(discriminatorStream, i))
		}
		if stopped != nil && !run.Cancelled(stopped) {
			return nil, stopped
		}
		if part != nil {
			addCheck(d, model.Check{Name: finder.name}, part)
		}
	}
	result.Evidence = anomaly.Evidence{Trained: trained, Scorer: anomaly.WithDetector(scorer, d), Screen: !p.clean}
	return result, stopped
}

// standardise returns units in which some images' values spread by 1 around their mean colour.
func standardise(images model.Sample, channels int) rows.Standardised {
	const sampledValues, leastVariance = 1 << 20, 1e-6
	images = images.Thinned(max(16, sampledValues/images.Matrix.Width))
	sums, square, count := make([]float64, channels), 0.0, float64(images.Len()*images.Matrix.Width/channels)
	for row := range images.Len() {
		square += kernel.Dot(images.Row(row), images.Row(row))
		for i, v := range images.Row(row) {
			sums[i%channels] += float64(v)
		}
	}
	variance := (square - floats.Dot(sums, sums)/count) / count / float64(channels)
	units := rows.Standardised{Gain: float32(1 / math.Sqrt(max(variance, leastVariance)))}
	for _, sum := range sums {
		units.Mean = append(units.Mean, float32(sum/count))
	}
	return units
}

// addCheck gives a detector one more part, and a check of that part alone.
func addCheck(d *model.Detector, c model.Check, part model.Part) {
	for i := range d.Checks {
		d.Checks[i].Weights = append(d.Checks[i].Weights, 0)
	}
	c.Weights = append(make([]float32, len(d.Parts)), 1)
	d.Parts, d.Checks = append(d.Parts, part), append(d.Checks, c)
}

// patchDetector has a check for each way in which a place, or the whole frame, can be unlike the usual.
// They find what no made-up fault resembles.
func patchDetector(shortestSide int) *model.Detector {
	// So many checks would take all false alarms, unless they speak up only for rare images.
	const window, patchHandicap = 7, 2
	d := &model.Detector{Parts: model.Parts{&model.Reconstruction{}}}
	for _, side := range []int{0, min(window, shortestSide-1)} {
		area := "the frame"
		if side > 0 {
			area = fmt.Sprintf("%d×%[1]d pixels", side)
		}
		add := func(level, measure string) {
			check := model.Check{Name: fmt.Sprint(level, " ", measure, " in ", area), Onset: onset, Handicap: patchHandicap}
			addCheck(d, check, &model.Patches{Measure: measure, Side: side, Low: level == "low"})
		}
		add("high", model.Error)
		for _, measure := range []string{model.Contrast, model.Brightness} {
			add("high", measure)
			add("low", measure)
		}
	}
	return d
}
