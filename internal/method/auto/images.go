package auto

import (
	"cmp"

	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/convnet"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/method/internal/shape"
	"github.com/evoae/evoae/internal/network"
)

// resolveImages trains a convolutional network. PCA is its rival only where that is small enough to be quick.
func resolveImages(r *method.Request, s shape.Shape) (_ method.Plan, err error) {
	const mostComponentValues = 1 << 21
	r.Resolved.Population = cmp.Or(r.Config.Population, 1)
	p := plan{finetuned: r.Config.Finetune}
	how := minibatch.Recipe{Rate: minibatch.Rate, Whitening: r.Value(whitening), Population: r.Resolved.Population}
	if p.finetuned { // The classifier needs the time more.
		how.WorkShare = 0.1
	}
	if p.Plan, err = minibatch.Resolve(r, s, how); err != nil {
		return nil, err
	}
	if net := s.Net; r.Config.Network != convnet.Conv && (net.Inputs*net.Code() <= mostComponentValues || net.Code() < convnet.ShortCode) {
		dense, err := network.New(network.Architecture{Inputs: net.Inputs, Hidden: []int{net.Code()}, OutputActivation: net.OutputActivation})
		if err != nil {
			return nil, err
		}
		p.linear = linear.Beside(dense)
	}
	r.Note("%s", p.describe())
	return p, nil
}
