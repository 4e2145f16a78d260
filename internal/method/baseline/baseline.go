// Package baseline holds the models that studies measure methods against.
package baseline

import (
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

// PCA fits principal components to all rows, clipped where the values lie in [0, 1].
func PCA() method.Method { return newMethod("pca", "principal components", false) }

// Mean answers every row with the mean row. Its code is one value that tells
// nothing, so a classifier on it predicts the commonest class.
func Mean() method.Method { return newMethod("mean", "the mean row", true) }

func newMethod(name, summary string, meanOnly bool) method.Method {
	refuses := []string{"network", "hidden", "activation", "loss", "tied", "layerwise", "sparsity", "evaluations", "generations", "epochs", "time", "population"}
	resolve := func(r *method.Request) (method.Plan, error) {
		code := r.Config.Code
		if meanOnly {
			code = 1
		}
		net, err := linear.Network(r, code)
		return plan{net, meanOnly}, err
	}
	return method.Method{Method: training.Method{Name: name, Summary: summary, Refuses: refuses}, Resolve: resolve}
}

type plan struct {
	net      *network.Network
	meanOnly bool
}

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	if p.meanOnly {
		return linear.PCA(run, data, p.net, 0)
	}
	return linear.PCA(run, data, p.net, p.net.Code())
}
