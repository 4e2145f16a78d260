// Package linear turns principal components into networks, so that PCA is an ordinary model.
package linear

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/rows"
)

// Sample fits up to k components to rows from all over the table.
func Sample(r *method.Request, k int) (*pca.PCA, error) {
	const sampleRows = 2000
	list := make([]int, min(r.Table.Len(), sampleRows))
	for i := range list {
		list[i] = i * r.Table.Len() / len(list)
	}
	scaled, err := r.Schema.Transform(r.Table.Select(list))
	if err != nil {
		return nil, err
	}
	return pca.Fit(context.Background(), nil, kernel.View(scaled.Values, scaled.Rows, scaled.Width), min(k, scaled.Width))
}

// ChooseCode takes the code size at which PCA keeps most of the variance.
func ChooseCode(r *method.Request) (int, error) {
	const wanted, largest = 0.9, 64
	width := r.Schema.Width()
	fewest := min(2, width)
	most := max(fewest, min(width/2, largest))
	sample, err := Sample(r, most)
	if err != nil {
		return 0, err
	}
	kept := 0.0
	for i, variance := range sample.Variances {
		if kept += variance; i+1 >= fewest && kept >= wanted*sample.TotalVariance {
			r.Note("the code has %d values, with which PCA keeps %.0f%% of the variance or more; `code` sets another size", i+1, 100*wanted)
			return i + 1, nil
		}
	}
	r.Note("the code has %d values, the most that is chosen for %d inputs; PCA keeps %.0f%% of the variance with them, and `code` sets another size",
		most, width, math.Floor(100*kept/sample.TotalVariance))
	return most, nil
}

// Fit fits k components to a set.
func Fit(run *driver.Run, set *rows.Set, k int) (*pca.PCA, error) {
	return fit(run.Context, run, set, k)
}

// Refit is Fit at the end of a run. It ignores a cancellation, after which the run still needs a model.
func Refit(run *driver.Run, set *rows.Set, k int) (*pca.PCA, error) {
	return fit(context.WithoutCancel(run.Context), run, set, k)
}

func fit(ctx context.Context, run *driver.Run, set *rows.Set, k int) (*pca.PCA, error) {
	rooms := make([]rows.Batch, run.Pool.Threads())
	x := pca.Rows{Rows: set.Len(), Cols: set.Width(), Block: func(worker, lo, hi int) kernel.Matrix { return set.Block(&rooms[worker], lo, hi) }}
	components, err := pca.FitRows(ctx, run.Pool, x, min(k, x.Cols))
	return components, cmp.Or(ctx.Err(), err)
}

// Beside returns the variant of net that can hold PCA's answer exactly.
func Beside(net *network.Network) *network.Network {
	a := net.Architecture
	if a.Bypass, a.CodeActivation = len(a.Hidden) > 1, network.Linear; a.OutputActivation == network.Sigmoid {
		a.OutputActivation = network.Clip
	}
	if changed, err := network.New(a); err == nil { // A bypass may take it over the size limit.
		return changed
	}
	return net
}

// Embed makes a network from [Beside] compute components, on the bypass if it has one. The layers
// around a bypass stay silent until training finds a use for them.
func Embed(net *network.Network, params []float32, components *pca.PCA) {
	k := components.Components.Rows
	// Codes of unit variance suit the decoder's layers. A tied matrix has to serve both ways.
	spread := math.Sqrt(stat.Mean(components.Variances, nil))
	if !(spread > 1e-6) || net.Tied && !net.Bypass {
		spread = 1
	}
	var paths [2]kernel.Matrix
	code := &net.Layers[net.CodeLayer]
	for i, layer := range []*network.Layer{code, net.Output()} {
		clear(layer.Param(network.Weight).Of(params))
		paths[i] = cmp.Or(layer.Param(network.Bypass), layer.Param(network.Weight)).Matrix(params)
		clear(paths[i].Data)
	}
	encoder, decoder := paths[0], paths[1]
	kernel.Copy(encoder.ColRange(0, k), components.Components.T())
	kernel.Copy(decoder.RowRange(0, k), components.Components)
	kernel.Combine(encoder.Data, float32(1/spread), encoder.Data, 0, encoder.Data)
	kernel.Combine(decoder.Data, float32(spread), decoder.Data, 0, decoder.Data)
	for i := range k {
		code.Param(network.Bias).Of(params)[i] = float32(-kernel.Dot(components.Components.Row(i), components.Mean) / spread)
	}
	copy(net.Output().Param(network.Bias).Of(params), components.Mean)
}

// slope is that at which a sigmoid stays nearest to a straight line from 0 to 1.
const slope = 5

// Soften takes parameters from [Embed] for a network with a bypass and clipped
// outputs. It changes them to suit sigmoid outputs, and returns that network.
//
// A clipped output learns nothing once it is out of range, and a sigmoid misses
// the ends of the range. So net stays as it is where PCA errs less than that.
func Soften(net *network.Network, params []float32, components *pca.PCA) *network.Network {
	miss, a := 1/(1+math.Exp(slope/2.)), net.Architecture
	if !a.Bypass || a.OutputActivation != network.Clip || components.Residual() < miss*miss {
		return net
	}
	weights, biases := net.Output().Param(network.Bypass).Of(params), net.Output().Param(network.Bias).Of(params)
	kernel.Combine(weights, slope, weights, 0, weights)
	for i := range biases {
		biases[i] = slope * (biases[i] - 0.5)
	}
	a.OutputActivation = network.Sigmoid
	soft, _ := network.New(a) // It has the size of net.
	return soft
}

// Result returns a model that train makes of all rows. Its anomaly threshold comes
// from others that each leave some rows out, which is quick for a linear model.
func Result(run *driver.Run, data *method.Data, net *network.Network, loss network.Loss, train func(*rows.Set) ([]float32, error)) (*method.Result, error) {
	// One fold's rows are enough for a threshold once it has so many.
	const folds, enough, foldStream = 5, 400, -8
	params, err := train(data.Rows)
	if err != nil {
		return nil, err
	}
	result := method.NewResult(net, params, descent.NewEvaluator(run.Pool, net, loss).Mean(data.Rows, params))
	if data.Validation != nil {
		return result, nil
	}
	fresh := 0
	for _, fold := range rows.Folds(rows.Shuffled(data.Rows.Len(), run.Key.With(foldStream)), data.Copies(), folds) {
		if fresh >= enough || len(fold.HeldOut) == 0 || len(fold.Trained) == 0 {
			continue
		}
		if params, err = train(data.Rows.Subset(fold.Trained)); err != nil {
			return nil, err
		}
		standIn := anomaly.StandIn{Members: method.NewResult(net, params, 0).Model.Members, Trained: data.Rows.Sample(fold.Trained), Fresh: data.Rows.Sample(fold.HeldOut)}
		result.Evidence.StandIns, result.Evidence.Source = append(result.Evidence.StandIns, standIn), model.HeldOut
		fresh += len(fold.HeldOut)
	}
	return result, nil
}
