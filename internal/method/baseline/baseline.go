// Package baseline holds the models that studies measure methods against.
package baseline

import (
	"cmp"

	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/training"
)

// PCA fits principal components to all rows, clipped where the values lie in [0, 1].
func PCA() method.Method { return newMethod("pca", "principal components", false) }

// Mean answers every row with the mean row. Its code is one value that tells
// nothing, so a classifier on it predicts the commonest class.
func Mean() method.Method { return newMethod("mean", "the mean row", true) }

func newMethod(name, summary string, meanOnly bool) method.Method {
	refuses := []string{"hidden", "activation", "loss", "tied", "layerwise", "sparsity", "evaluations", "generations", "epochs", "time", "population"}
	resolve := func(r *method.Request) (_ method.Plan, err error) {
		code := min(r.Config.Code, r.Schema.Width())
		if meanOnly {
			code = 1
		} else if code == 0 {
			code, err = linear.ChooseCode(r)
		}
		a := network.Architecture{Inputs: r.Schema.Width(), Hidden: []int{code}}
		if r.Schema.Unit {
			a.OutputActivation = network.Clip
		}
		net, failure := network.New(a)
		r.Resolved.Code = code
		return plan{net, meanOnly}, cmp.Or(err, failure)
	}
	return method.Method{Method: training.Method{Name: name, Summary: summary, Refuses: refuses}, Resolve: resolve}
}

type plan struct {
	net      *network.Network
	meanOnly bool
}

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	return linear.Result(run, data, p.net, network.MSE, func(set *rows.Set) ([]float32, error) {
		components, err := linear.Fit(run, set, p.net.Code())
		if err != nil {
			return nil, err
		}
		if p.meanOnly {
			clear(components.Components.Data)
		}
		params := kernel.Floats(p.net.Size)
		linear.Embed(p.net, params, components)
		return params, nil
	})
}
