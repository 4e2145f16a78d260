package descent

import (
	"context"
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/rows"
)

// An Evaluator measures a network's reconstruction loss in float32, block by
// block. Gaps do not count. One goroutine uses it at a time.
type Evaluator struct {
	*workspace
	net  *network.Network
	loss network.Loss
	list []int
}

// NewEvaluator returns an evaluator that shares each product among the pool's threads.
func NewEvaluator(pool *parallel.Pool, net *network.Network, loss network.Loss) *Evaluator {
	return &Evaluator{workspace: newWorkspace(kernel.NewEngine(pool, kernel.Float32)), net: net, loss: loss}
}

func (e *Evaluator) blocks(source rows.Source) int {
	return kernel.CeilDiv(source.Len(), e.net.BlockRows(rows.BlockRows))
}

func (e *Evaluator) gatherBlock(source rows.Source, index int) (first int) {
	lo, hi := index*source.Len()/e.blocks(source), (index+1)*source.Len()/e.blocks(source)
	for e.list = e.list[:0]; len(e.list) < hi-lo; {
		e.list = append(e.list, lo+len(e.list))
	}
	e.gather(source, e.list, rows.Draw{})
	return lo
}

// Means returns the loss per value of each parameter vector. One that is not finite is +Inf.
func (e *Evaluator) Means(ctx context.Context, source rows.Source, vectors ...[]float32) ([]float64, error) {
	losses, values := make([]float64, len(vectors)), 0.0
	for b := range e.blocks(source) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		e.gatherBlock(source, b)
		values += e.batch.Values()
		for i, params := range vectors {
			losses[i] += e.pass(e.net).Forward(params, &e.batch, network.Objective{Loss: e.loss, Scale: 1}).Reconstruction
		}
	}
	for i := range losses {
		if losses[i] /= values; !kernel.Finite(losses[i]) {
			losses[i] = math.Inf(1)
		}
	}
	return losses, nil
}

// Mean is Means for one vector, also after a cancellation.
func (e *Evaluator) Mean(source rows.Source, params []float32) float64 {
	losses, _ := e.Means(context.Background(), source, params) // Only a context fails it.
	return losses[0]
}

// ByRow returns each row's loss per value. The loss must not be BCE.
func (e *Evaluator) ByRow(source rows.Source, params []float32) []float64 {
	losses := make([]float64, source.Len())
	for b := range e.blocks(source) {
		first := e.gatherBlock(source, b)
		_, outputs := e.pass(e.net).Outputs(params, &e.batch)
		for i := range outputs.Rows {
			row, output := e.batch.Range(i, i+1), outputs.Row(i)
			if row.Known != nil {
				kernel.Mul(output, 1, output, row.Known)
				kernel.Mul(row.Target.Data, 1, row.Target.Data, row.Known)
			}
			losses[first+i] = e.loss.Sum(network.Linear, output, row.Target.Data) / row.Values()
		}
	}
	return losses
}
