package detector

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method/internal/convnet"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
)

// A fault is what a discriminator learns to find, from made-up examples in crops of the normal images.
type fault struct {
	name string
	// change alters a whole crop. Without one, the fault is a scratch or a spot.
	change func(crop *feature.Image) rows.Change
	style  convnet.Style
	// effort is the work of learning it beside the autoencoder's, up to mostSteps.
	effort    float64
	mostSteps int
}

// faults lists what an autoencoder's error shows poorly. That is as high just outside
// a defect as inside, as low for a blurred photo as for a plain one, and the same for a negative.
func faults(schema *feature.Schema) []fault {
	const grain = 0.006
	grey := float32(schema.Inputs()[0].Scaled(schema.Image.Max / 2))
	return []fault{
		{"defect", nil, convnet.Style{Width: 32, Blocks: 6}, 8, 6000},
		{"blurred frame", func(crop *feature.Image) rows.Change { return rows.Blur(crop, grain) }, convnet.Style{Width: 16, Blocks: 1}, 0.5, 500},
		{"inverted frame", func(*feature.Image) rows.Change { return rows.Invert(grey) }, convnet.Style{Width: 32, Blocks: 3}, 3, 3000},
	}
}

// A discriminator is the plan for learning a fault.
type discriminator struct {
	fault
	// net takes the crops of a batch of images, and gives probabilities.
	net          *network.Network
	crops        rows.Cropped
	batch, steps int
}

// planDiscriminator takes the steps from the autoencoder's, so that any budget holds for both.
func planDiscriminator(f fault, beside *minibatch.Plan) (d discriminator, err error) {
	// A defect needs its surroundings. With less of them, a network cannot know a frame by heart.
	const defectSide, frameSide = 32, 20
	side, design := frameSide, convnet.Rater
	if f.style.Activation = network.SiLU; f.change == nil {
		side, design = defectSide, convnet.Segmenter
	}
	d.fault = f
	d.crops, d.batch = minibatch.Crops(beside.Image, side)
	if d.net, err = network.New(design(convnet.ShapeOf(d.crops.Shape()), f.style)); err != nil {
		return d, err
	}
	work := float64(beside.Limit.Steps) * minibatch.StepWork(beside.Net, float64(beside.Batch))
	if steps := work / minibatch.StepWork(d.net, float64(d.batch*d.crops.Each)); steps > 0 {
		d.steps = min(int(math.Ceil(f.effort*steps)), f.mostSteps)
		d.effort = float64(d.steps) / steps
	}
	return d, nil
}

// fit trains on the listed images, in a share of the run. After a cancellation the part may be nil.
func (d discriminator) fit(run *driver.Run, images *rows.Set, list []int, units rows.Standardised, share float64, key random.Key) (*model.Discriminator, error) {
	const rate, decay = 6e-3, 0.1
	t := &descent.Trainer{
		Net: d.net, Params: kernel.Floats(d.net.Size), Key: key, Rate: rate, Decay: decay, Objective: network.Objective{Loss: network.BCE, Scale: 1},
		Sampler: descent.Epochs(key, d.batch, list), Plugins: []descent.Plugin{descent.NewWhitening(d.net, key, func() float64 { return descent.UsualWhitening })},
	}
	d.net.Initialise(t.Params, key)
	if d.crops.Source = images; d.change == nil {
		units.Source = d.crops
		t.Source = rows.Marred{Source: units, Image: d.crops.Shape()}
		convnet.StartSegmenter(d.net, t.Params)
	} else {
		units.Source = rows.Altered{Source: d.crops, Change: d.change(d.crops.Shape())}
		t.Source = units
		convnet.Start(d.net, t.Params)
	}
	phase := driver.Phase{Name: d.name + "s", LossName: "cross-entropy", Share: share, Limit: driver.Limit{Steps: d.steps, Reason: "steps"}, Aside: true}
	filled, err := descent.Latest(run, phase, descent.Ensemble{Trainers: []*descent.Trainer{t}})
	if !filled {
		return nil, err
	}
	return d.part(t.Params), err
}

// part returns the network for whole images, with log odds in place of probabilities.
func (d discriminator) part(params []float32) *model.Discriminator {
	a := d.net.Resized(d.crops.Image.Height, d.crops.Image.Width)
	if a.Encoder = slices.Clone(a.Encoder); d.change == nil {
		a.Decoder[len(a.Decoder)-1].Activation, a.OutputActivation = network.Linear, network.Linear
	} else { // Most frames have odds far below even. Their spread would make those above it look common.
		a.Encoder[len(a.Encoder)-1].Activation = network.ReLU
	}
	return &model.Discriminator{Architecture: a, Parameters: params}
}
