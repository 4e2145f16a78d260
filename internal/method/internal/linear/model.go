package linear

import (
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

// Network returns and records the network of a PCA model. A code of 0 is chosen.
func Network(r *method.Request, code int) (_ *network.Network, err error) {
	if code = min(code, r.Schema.Width()); code == 0 {
		if code, err = ChooseCode(r); err != nil {
			return nil, err
		}
	}
	a := network.Architecture{Inputs: r.Schema.Width(), Hidden: []int{code}}
	if r.Schema.Unit {
		a.OutputActivation = network.Clip
	}
	r.Resolved.Code = code
	return network.New(a)
}

// PCA returns the model of all rows' first k principal components, in a network from [Network].
func PCA(run *driver.Run, data *method.Data, net *network.Network, k int) (*method.Result, error) {
	return Result(run, data, net, network.MSE, func(set *rows.Set) ([]float32, error) {
		components, err := Refit(run, set, k)
		if err != nil {
			return nil, err
		}
		params := kernel.Floats(net.Size)
		Embed(net, params, components)
		return params, nil
	})
}
