package train

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/pca"
)

// Sizes and budgets follow from the amount of data through a budget of work,
// counted in multiply-adds, so that no default depends on the machine.
const (
	// smallWork serves up to smallData values. It takes two cores under a
	// second, so that such data can afford leastWork.
	smallWork, smallData, leastWork = 3.3e10, 2e5, 7e10
	// workPerSecond turns a time budget into a choice of widths.
	workPerSecond = 6e10
	// narrowest is the width of the layers for small data.
	narrowest                = 64
	fewestEpochs, mostEpochs = 3, 1000
	// sparseEffort is how much longer a network trains that has to recover from pruning.
	sparseEffort = 2.5
)

// work grows more slowly than the data, since more rows need fewer passes.
func (j *job) work() float64 {
	values := float64(j.table.Len()) * float64(j.schema.Width())
	return smallWork * math.Pow(max(values/smallData, 1), 0.75)
}

// chooseWidths returns layers as wide as the work can train well, and wider
// under a generous time budget. Narrow ones gain more from a third layer.
func (j *job) chooseWidths(inputs, code int) []int {
	const wantedEpochs, unit = 10, 16
	work := j.work()
	width := narrowest * math.Sqrt(work/smallWork)
	// A row costs three products with each of about 2·inputs·width + width² weights.
	weights, n := work/(3*wantedEpochs*float64(j.table.Len())), float64(inputs)
	width = min(width, math.Sqrt(n*n+weights)-n)
	if j.cfg.Time > 0 {
		width *= math.Cbrt(min(j.cfg.Time.Seconds()*workPerSecond/work, 27))
	}
	least := max(narrowest, kernel.CeilDiv(3*code/2, unit)*unit)
	first := max(least, int(min(width, 16*n)/unit+0.5)*unit)
	if first == narrowest {
		return []int{first, first, first, code}
	}
	return []int{first, max(least, first/2/unit*unit), code}
}

// chooseEpochs divides the work among the candidates.
func (j *job) chooseEpochs() int {
	// What a step costs beside its products: in all, and for each parameter.
	const stepOverhead, updateCost = 5e5, 60
	size, rows := float64(j.net.Size), j.table.Len()-j.heldOutRows()
	epoch := 3*size*float64(rows) + (stepOverhead+updateCost*size)*float64(kernel.CeilDiv(rows, j.batchRows()))
	epochs := max(j.work(), leastWork) / epoch / float64(j.cfg.chromosomes())
	if j.cfg.Sparsity > 0 {
		epochs *= sparseEffort
	}
	return int(min(max(math.Round(epochs), fewestEpochs), mostEpochs))
}

// samplePCA fits up to k components to rows from all over the table.
func (j *job) samplePCA(k int) (*pca.PCA, error) {
	const sampleRows = 2000
	rows := make([]int, min(j.table.Len(), sampleRows))
	for i := range rows {
		rows[i] = i * j.table.Len() / len(rows)
	}
	scaled, err := j.schema.Transform(j.table.Select(rows))
	if err != nil {
		return nil, err
	}
	return pca.Fit(context.Background(), nil, kernel.View(scaled.Values, scaled.Rows, scaled.Width), min(k, scaled.Width))
}

// chooseNoise returns noise that is small beside the data's spread, and beside
// what PCA cannot rebuild.
func (j *job) chooseNoise() (float64, error) {
	const ofSpread, ofResidual = 0.15, 0.5
	linear, err := j.samplePCA(j.net.Code())
	if err != nil {
		return 0, err
	}
	spread := math.Sqrt(linear.TotalVariance / float64(j.net.Inputs))
	residual := math.Sqrt(max(linear.TotalVariance-floats.Sum(linear.Variances), 0) / float64(j.net.Inputs))
	// Rounding keeps the last bits of the sums out of the settings.
	return scalar.Round(min(ofSpread*spread, ofResidual*residual), 3), nil
}

// chooseCode takes the code size at which PCA keeps most of the variance.
func (j *job) chooseCode() error {
	const wanted, largest = 0.9, 64
	width := j.schema.Width()
	fewest := min(2, width)
	most := max(fewest, min(width/2, largest))
	linear, err := j.samplePCA(most)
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
		most, width, math.Floor(100*kept/linear.TotalVariance))
	return nil
}

// usefulShift is the share of images to move where a pixel is a small step, and 0 for other rows.
func (j *job) usefulShift() float64 {
	const smallestSide = 20
	if image := j.schema.Image; image != nil && min(image.Width, image.Height) >= smallestSide {
		return lightShift
	}
	return 0
}

// chooseShift moves more images where a dense network sees each often enough to memorise it.
func (j *job) chooseShift() float64 {
	const manyEpochs = 24
	work := cmp.Or(j.cfg.Time.Seconds()*workPerSecond, j.work())
	epochs := cmp.Or(float64(j.cfg.Epochs), work/(3*float64(j.net.Size)*float64(j.table.Len())))
	if j.usefulShift() > 0 && epochs >= manyEpochs && j.cfg.Sparsity == 0 {
		return heavyShift
	}
	return j.usefulShift()
}
