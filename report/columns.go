package report

import (
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
)

// columnErrors holds sums for each feature of a scaled row.
type columnErrors []featureSums

type featureSums struct {
	count, squaredError float64
	sum, squares        float64 // of the values themselves
}

func (e columnErrors) add(r *model.Runner, t *feature.Table) error {
	// Blocks are summed in order afterwards, so that threads change no digit.
	blocks := make([]columnErrors, t.Len()/r.BlockRows()+1)
	err := r.EachBlock(t, func(b *model.Block, first int) {
		blocks[first/r.BlockRows()] = blockErrors(b, r.Model().Schema)
	})
	for _, block := range blocks {
		for f, s := range block {
			e[f] = featureSums{e[f].count + s.count, e[f].squaredError + s.squaredError, e[f].sum + s.sum, e[f].squares + s.squares}
		}
	}
	return err
}

func blockErrors(b *model.Block, schema *feature.Schema) columnErrors {
	sums, output := make(columnErrors, b.Width), b.Reconstruct()
	known := schema.Known(&b.Matrix)
	for row := range b.Rows {
		y := output[row*b.Width:]
		for f, x := range b.Row(row) {
			if known != nil && known[row*b.Width+f] == 0 {
				continue
			}
			s, value, difference := &sums[f], float64(x), float64(x-y[f])
			s.count++
			s.squaredError += difference * difference
			s.sum += value
			s.squares += value * value
		}
	}
	return sums
}

// mean is the mean squared error per value.
func (e columnErrors) mean() float64 {
	return e.perValue(func(s featureSums) float64 { return s.squaredError })
}

// meanOfMeanRow is the mean squared error of answering with each feature's mean.
func (e columnErrors) meanOfMeanRow() float64 {
	return e.perValue(func(s featureSums) float64 { return s.squares - s.sum*s.sum/max(s.count, 1) })
}

func (e columnErrors) perValue(total func(featureSums) float64) float64 {
	var sum, values float64
	for _, s := range e {
		sum, values = sum+total(s), values+s.count
	}
	return sum / max(values, 1)
}
