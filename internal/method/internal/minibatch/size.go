package minibatch

import (
	"cmp"
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/network"
)

// Sizes and budgets follow from the amount of data through a budget of work,
// counted in multiply-adds, so that none depends on the machine's speed.
const (
	// smallWork serves up to smallData values. It takes two cores under a
	// second, so that such data can afford leastWork.
	smallWork, smallData, leastWork = 3.3e10, 2e5, 7e10
	// workPerSecond turns a time budget into a choice of widths.
	workPerSecond = 6e10
	// narrowest is the width of the layers for small data.
	narrowest  = 64
	mostEpochs = 1000
	// sparseEffort is how much longer a network trains that has to recover from pruning.
	sparseEffort = 2.5
)

// dataWork grows more slowly than the data, since more rows need fewer passes.
func dataWork(r *method.Request) float64 {
	values := float64(r.Table.Len()) * float64(r.Schema.Width())
	return smallWork * math.Pow(max(values/smallData, 1), 0.75)
}

// AffordableEpochs is about how often the budget lets one network see each row.
func AffordableEpochs(r *method.Request, net *network.Network) float64 {
	affordable := cmp.Or(r.Config.Time.Seconds()*workPerSecond, dataWork(r))
	return cmp.Or(float64(r.Config.Epochs), affordable/(3*float64(net.Size)*float64(r.Table.Len())))
}

// Work is the default budget of a run.
func Work(r *method.Request) float64 { return max(dataWork(r), leastWork) }

// What a step costs beside its products: in all, and for each parameter.
const stepOverhead, updateCost = 5e5, 60

// StepWork is the cost of one gradient step on so many rows.
func StepWork(net *network.Network, batch float64) float64 {
	return stepOverhead + 3*batch*float64(net.Work) + updateCost*float64(net.Size)
}

// TimeShare is about the part of a time budget that some work takes, or 0 if there is none.
func TimeShare(r *method.Request, work float64) float64 {
	if r.Config.Time == 0 {
		return 0
	}
	return work / workPerSecond / r.Config.Time.Seconds()
}

// ClosingShare is the part of a time budget to leave for scoring the finished model on all rows.
func ClosingShare(r *method.Request, net *network.Network) float64 {
	const passes, most = 1.3, 0.5
	return min(TimeShare(r, passes*float64(net.Work)*float64(r.Table.Len())), most)
}

// chooseWidths returns layers as wide as the work can train well, and wider
// under a generous time budget. Narrow ones gain more from a third layer.
func chooseWidths(r *method.Request, inputs, code int) []int {
	const wantedEpochs, unit = 10, 16
	work := dataWork(r)
	width := narrowest * math.Sqrt(work/smallWork)
	// A row costs three products with each of about 2·inputs·width + width² weights.
	weights, n := work/(3*wantedEpochs*float64(r.Table.Len())), float64(inputs)
	width = min(width, math.Sqrt(n*n+weights)-n)
	if r.Config.Time > 0 {
		width *= math.Cbrt(min(r.Config.Time.Seconds()*workPerSecond/work, 27))
	}
	least := max(narrowest, kernel.CeilDiv(3*code/2, unit)*unit)
	first := max(least, int(min(width, 16*n)/unit+0.5)*unit)
	if first == narrowest {
		return []int{first, first, first, code}
	}
	return []int{first, max(least, first/2/unit*unit), code}
}

// chooseEpochs divides the work among the networks.
func chooseEpochs(r *method.Request, p *Plan) int {
	count := r.Table.Len() - p.HeldOut
	steps := float64(kernel.CeilDiv(count, p.Batch))
	epoch := steps * StepWork(p.Net, float64(count)/steps)
	work, fewest := kindOf(p.Net).budget(r)
	epochs := cmp.Or(p.WorkShare, 1) * work / epoch / float64(p.Population)
	if r.Config.Sparsity > 0 {
		epochs *= sparseEffort
	}
	return int(min(max(math.Round(epochs), float64(fewest)), mostEpochs))
}
