package classifier

import (
	"math"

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
	const photoEffort, centredEffort, reachOfSide, mostEpochs, fewestSteps = 1.5, 0.5, 8, 200, 200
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
	const rate, decay, whitening = 4e-3, 0.2, 0.65
	moved := h.moved
	moved.Source = set
	t.Rate, t.Decay, t.Source, t.Sampler, t.Objective.Smoothing = rate, decay, moved, descent.Epochs(t.Key, h.batch, drawn), p.smoothing()
	t.Plugins = []descent.Plugin{descent.NewWhitening(t.Net, t.Key, func() float64 { return whitening })}
}
