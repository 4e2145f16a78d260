package classifier

import (
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/convnet"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

// An imageHead is how a convolutional head is trained.
type imageHead struct {
	batch int
	moved rows.Cropped
}

// takesImageHead reports whether the head is convolutional. That takes longer, so `finetune` has to ask for it.
func takesImageHead(r *method.Request) bool { return r.Config.Finetune && convnet.Allowed(r) }

func resolveImageHead(r *method.Request, channels, labelled int) (*headPlan, error) {
	// Centred objects on a plain ground need less work than photos, and smaller moves.
	const photoEffort, centredEffort, reachOfSide, mostEpochs, fewestSteps = 1.25, 0.5, 8, 200, 200
	image := r.Schema.Image
	net, err := network.New(network.Architecture{Inputs: image.Size(), Image: new(convnet.ShapeOf(image)), Encoder: convnet.Features(image, channels), Classes: r.Classes})
	if err != nil {
		return nil, err
	}
	how, work := &imageHead{min(max(4*minibatch.ImageBatch(image), 16), labelled), minibatch.Moved(r)}, minibatch.ImageWork(r)
	if side := min(image.Height, image.Width); how.moved.Flip {
		how.moved.Reach, work = side/reachOfSide, photoEffort*work
	} else {
		how.moved.Reach, work = side/reachOfSide/2+1, centredEffort*work
	}
	steps := max(min(work/minibatch.StepWork(net, float64(how.batch)), float64(mostEpochs*kernel.CeilDiv(labelled, max(how.batch, 1)))), fewestSteps)
	return &headPlan{net, int(r.ValueOr(headSteps, math.Round(steps))), how}, r.CheckMemory(descent.Bytes(net, how.batch), net.Size)
}

// adapt changes the trainer of a dense head, which draws from the listed rows of set.
func (h *imageHead) adapt(t *descent.Trainer, p *Plan, set *rows.Set, drawn []int) {
	const rate, decay = 5e-3, 0.25
	moved := h.moved
	moved.Source = set
	t.Rate, t.Decay, t.Source, t.Sampler, t.Objective.Smoothing = rate, decay, moved, descent.Epochs(t.Key, h.batch, drawn), p.smoothing()
	if moved.Flip { // They are like photos.
		t.Source = rows.Obscured{Source: moved, Image: moved.Image}
	}
	t.Plugins = []descent.Plugin{descent.NewWhitening(t.Net, t.Key, func() float64 { return descent.UsualWhitening })}
}

// withMirrorImage returns a trained head that also looks at each image flipped, and averages
// the two views. Flipping every filter does that without a further operation.
func withMirrorImage(net *network.Network, params []float32) (layers []network.Spec, both []float32) {
	last := &net.Layers[net.ClassifierLayer]
	weights, features := last.Param(network.Weight), len(net.Encoder)
	both = slices.Concat(params[:weights.Start], params)
	flipped := both[weights.Start:]
	for _, layer := range net.Layers {
		if c, ok := layer.Operation.(network.Convolution); ok {
			from, to := layer.Param(network.Weight).Of(params), layer.Param(network.Weight).Of(flipped)
			for place, tap := 0, len(from)/c.Size/c.Size; place < c.Size*c.Size; place++ {
				copy(to[(place+c.Size-1-2*(place%c.Size))*tap:][:tap], from[place*tap:])
			}
		}
	}
	kernel.Combine(weights.Of(flipped), 0.5, weights.Of(params), 0, weights.Of(params))
	sum := network.Spec{Operation: network.Sum{}, From: []string{fmt.Sprint("head.", features-1), fmt.Sprint("head.", 2*features-1)}}
	layers = slices.Concat(net.Encoder, net.Encoder, []network.Spec{sum})
	layers[features].From = []string{network.FromInput}
	return layers, both
}
