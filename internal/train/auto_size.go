package train

import (
	"context"
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
)

// Sizes and budgets follow from the amount of data through a budget of work,
// counted in multiply-adds, so that no default depends on the machine.
const (
	// smallWork takes two cores a little over a second, and serves up to smallData values.
	smallWork, smallData = 4e10, 2e5
	// workPerSecond turns a time budget into a choice of widths.
	workPerSecond = 6e10
	// narrowest is the width of the layers for small data.
	narrowest                = 64
	fewestEpochs, mostEpochs = 3, 1000
)

// work grows more slowly than the data, since more rows need fewer passes.
func (j *job) work() float64 {
	values := float64(j.table.Len()) * float64(j.schema.Width())
	return smallWork * math.Pow(max(values/smallData, 1), 0.75)
}

// chooseWidths returns two layers and the code. They are as wide as the work
// can train well, and wider under a generous time budget.
func (j *job) chooseWidths(inputs, code int) []int {
	const wantedEpochs, unit = 12, 16
	work := j.work()
	width := narrowest * math.Sqrt(work/smallWork)
	// A row costs three products with each of about 2·inputs·width + width² weights.
	weights, n := work/(3*wantedEpochs*float64(j.table.Len())), float64(inputs)
	width = min(width, math.Sqrt(n*n+weights)-n)
	if j.cfg.Time > 0 {
		width *= math.Cbrt(min(j.cfg.Time.Seconds()*workPerSecond/work, 27))
	}
	least := max(narrowest, ceilDiv(3*code/2, unit)*unit)
	first := max(least, int(min(width, 16*n)/unit+0.5)*unit)
	return []int{first, max(least, first/2/unit*unit), code}
}

// chooseEpochs divides the work among the candidates.
func (j *job) chooseEpochs() int {
	// What a step costs beside its products: in all, and for each parameter.
	const stepOverhead, updateCost = 5e5, 60
	size, rows := float64(j.net.Size), j.table.Len()-j.heldOutRows()
	epoch := 3*size*float64(rows) + (stepOverhead+updateCost*size)*float64(ceilDiv(rows, j.batchRows()))
	epochs := j.work() / epoch / float64(j.cfg.chromosomes())
	return int(min(max(math.Round(epochs), fewestEpochs), mostEpochs))
}

// chooseCode takes the code size at which PCA keeps most of the variance of a sample of the rows.
func (j *job) chooseCode() error {
	const wanted, largest, sampleRows = 0.9, 64, 2000
	rows := make([]int, min(j.table.Len(), sampleRows))
	for i := range rows {
		rows[i] = i * j.table.Len() / len(rows)
	}
	scaled, err := j.schema.Transform(j.table.Select(rows))
	if err != nil {
		return err
	}
	fewest := min(2, scaled.Width)
	most := max(fewest, min(scaled.Width/2, largest))
	linear, err := pca.Fit(context.Background(), nil, kernel.View(scaled.Values, scaled.Rows, scaled.Width), most)
	if err != nil {
		return err
	}
	kept := 0.0
	for i, variance := range linear.Variances {
		if kept += variance; i+1 >= fewest && kept >= wanted*linear.TotalVariance {
			j.cfg.Code = i + 1
			j.choose("the code has %d values, with which PCA keeps %.0f%% of the variance or more; --code sets another size", i+1, 100*wanted)
			return nil
		}
	}
	j.cfg.Code = most
	j.choose("the code has %d values, the most that is chosen for %d inputs; PCA keeps %.0f%% of the variance with them, and --code sets another size",
		most, scaled.Width, math.Floor(100*kept/linear.TotalVariance))
	return nil
}

// saturated reports whether many values lie near the ends of [0, 1], as in
// drawings, where sigmoid outputs serve best. It looks at a sample of the rows.
func saturated(net *network.Network, rows kernel.Matrix) bool {
	const sampleRows, near, many = 256, 0.02, 0.3
	count, ends := min(rows.Rows, sampleRows), 0
	for i := range count {
		for _, x := range rows.Row(i * rows.Rows / count) {
			if x < near || x > 1-near {
				ends++
			}
		}
	}
	return net.OutputActivation == network.Sigmoid && float64(ends) > many*float64(count*rows.Cols)
}
