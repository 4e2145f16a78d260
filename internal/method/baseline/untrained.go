package baseline

import (
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/shape"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

// Untrained is a network of random weights, from which several methods can start alike.
func Untrained() method.Method {
	resolve := func(r *method.Request) (method.Plan, error) {
		s, err := shape.Resolve(r, shape.Defaults{Hidden: shape.OneLayer, Activation: network.Sigmoid, Loss: network.MSE})
		if err != nil {
			return nil, err
		}
		return untrainedPlan(s), r.CheckMemory(0, s.Net.Size)
	}
	return method.Method{Resolve: resolve, Method: training.Method{
		Name: "untrained", Summary: "random weights", Refuses: []string{"layerwise", "sparsity", "evaluations", "generations", "epochs", "time", "population"},
	}}
}

type untrainedPlan shape.Shape

func (p untrainedPlan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	params := kernel.Floats(p.Net.Size)
	p.Net.Initialise(params, run.Key)
	return method.NewResult(p.Net, params, descent.NewEvaluator(run.Pool, p.Net, p.Loss).Mean(data.Rows, params)), nil
}
