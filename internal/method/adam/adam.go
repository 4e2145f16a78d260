// Package adam is plain mini-batch AdamW on one network from random weights.
package adam

import (
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

const rate = 4e-3

// Method is adam.
func Method() method.Method {
	return method.Method{Resolve: resolve, Method: training.Method{
		Name: "adam", Summary: "mini-batch AdamW on the whole network, with early stopping", Gradient: true,
		Settings: minibatch.Settings(rate), Refuses: []string{"population"},
	}}
}

type plan struct{ minibatch.Plan }

func resolve(r *method.Request) (method.Plan, error) {
	s, err := minibatch.ResolveShape(r, network.Sigmoid)
	if err != nil {
		return nil, err
	}
	p, err := minibatch.Resolve(r, s, minibatch.Recipe{Rate: rate, Population: 1})
	return plan{p}, err
}

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	if p.Stacked {
		return p.FitStack(run, data)
	}
	return p.FitAlone(run, data)
}
