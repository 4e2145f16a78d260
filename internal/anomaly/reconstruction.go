package anomaly

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// reconstruction is the part that every model has: its members' errors, values
// outside the training range, and gaps.
type reconstruction struct {
	*model.Calibration
	runner *model.Runner
	tiles  [][]float32

	rows                           *feature.Matrix
	clamped, output, errors, terms []float32
}

// tileWeights repeats each member's weights for several rows, so that narrow
// tables fill a kernel's vectors too.
func tileWeights(m *model.Model) (tiles [][]float32) {
	const tileValues = 1024
	width := m.Schema.Width()
	for weights := range slices.Chunk(m.Calibration.Weights, width) {
		tiles = append(tiles, slices.Repeat(weights, max(1, tileValues/width)))
	}
	return tiles
}

func (r *reconstruction) score(dst []float32, rows *feature.Matrix) {
	r.clamp(rows)
	clear(kernel.Resize(&r.errors, len(rows.Values)))
	for m, tile := range r.tiles {
		squares := r.residuals(m)
		kernel.Mul(squares, 1, squares, squares)
		for from := 0; from < len(squares); from += len(tile) {
			to := min(from+len(tile), len(squares))
			kernel.MulAdd(r.errors[from:to], r.errors[from:to], 1, squares[from:to], tile[:to-from])
		}
	}
	for row := range dst {
		var sum float64
		if len(model.GapsOf(rows.Gaps, row)) == 0 {
			sum = r.term(row, 0, rows.Width)
		} else {
			for _, term := range r.columnTerms(row) {
				sum += float64(term)
			}
		}
		dst[row] = float32(min(sum, maxTerm))
	}
}

// clamp takes rows in. It keeps a far-out value from spoiling the reconstruction
// of the other columns, so that the blame stays on its own.
func (r *reconstruction) clamp(rows *feature.Matrix) {
	r.rows = rows
	kernel.Resize(&r.clamped, len(rows.Values))
	for row := range rows.Rows {
		clamped, low, high := r.clamped[row*rows.Width:][:rows.Width], r.Low[:rows.Width], r.High[:rows.Width]
		for f, x := range rows.Row(row)[:rows.Width] {
			if x < low[f] {
				x = low[f]
			} else if x > high[f] {
				x = high[f]
			}
			clamped[f] = x
		}
	}
}

// rebuild returns one member's reconstruction of the clamped rows.
func (r *reconstruction) rebuild(member int) []float32 {
	r.runner.Members()[member].Reconstruct(kernel.Resize(&r.output, len(r.clamped)), r.clamped)
	return r.output
}

func (r *reconstruction) residuals(member int) []float32 {
	rebuilt := r.rebuild(member)
	kernel.Combine(rebuilt, 1, r.rows.Values, -1, rebuilt)
	return rebuilt
}

// term sums the score's terms for some features of a row. It multiplies where
// it can, since one logarithm costs as much as twenty products.
func (r *reconstruction) term(row, start, width int) (sum float64) {
	const flush = math.MaxFloat64 / maxTerm / 2
	at := row*r.rows.Width + start
	values, clamped := r.rows.Values[at:][:width], r.clamped[at:][:width]
	product := 1.0
	for f, squared := range r.errors[at:][:width] {
		if !(squared < maxTerm) {
			squared = maxTerm
		}
		if product *= 1 + float64(squared); product > flush {
			sum, product = sum+math.Log(product), 1
		}
		if values[f] != clamped[f] {
			excess := float64(r.Beyond[start+f]) * float64(values[f]-clamped[f])
			sum += float64(r.Outside) * math.Log(1+min(excess*excess, maxTerm))
		}
	}
	return sum + math.Log(product)
}

// columnTerms returns, after score, what each input column adds to a row's value.
func (r *reconstruction) columnTerms(row int) []float32 {
	inputs := r.runner.Model().Schema.Inputs()
	kernel.Resize(&r.terms, len(inputs))
	for i := range inputs {
		r.terms[i] = float32(min(r.term(row, inputs[i].Start, inputs[i].Width), maxTerm))
	}
	for _, gap := range model.GapsOf(r.rows.Gaps, row) {
		r.terms[gap.Input] = r.Missing[gap.Input]
		if gap.Unseen {
			r.terms[gap.Input] = r.Unseen
		}
	}
	return r.terms
}

func (r *reconstruction) excesses(row int) []float32 {
	terms := r.columnTerms(row)
	kernel.Axpy(terms, -1, r.Typical)
	return terms
}

// impute feeds back, a few times, the mean of the members' reconstructions, each
// counted by its weight and kept within the training range.
func (r *reconstruction) impute(rows *feature.Matrix, inputs []int) {
	const rounds = 3
	columns, totals := r.runner.Model().Schema.Inputs(), make([]float32, rows.Width)
	for range rounds {
		r.clamp(rows)
		clear(totals)
		for m := range r.tiles {
			rebuilt, weights := r.rebuild(m), r.Weights[m*rows.Width:][:rows.Width]
			kernel.Axpy(totals, 1, weights)
			for i, input := range inputs {
				mean, c := rows.Row(i), &columns[input]
				for f := c.Start; f < c.Start+c.Width; f++ {
					value := max(r.Low[f], min(rebuilt[i*rows.Width+f], r.High[f]))
					mean[f] += (value - mean[f]) * (weights[f] / totals[f])
				}
			}
		}
	}
}
