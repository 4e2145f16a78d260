package anomaly

import (
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
)

// reconstruction is the part that every model has: its members' errors, values
// outside the training range, and gaps.
type reconstruction struct {
	*model.Calibration
	*view
	members []*network.Predictor
	tiles   [][]float32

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

func (r *reconstruction) score(dst []float32) {
	rows := r.rows
	r.clamp()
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

// clamp keeps a far-out value from spoiling the reconstruction
// of the other columns, so that the blame stays on its own.
func (r *reconstruction) clamp() {
	rows := r.rows
	kernel.Resize(&r.clamped, len(rows.Values))
	for row := range rows.Rows {
		kernel.Bound(r.clamped[row*rows.Width:][:rows.Width], rows.Row(row), r.Low, r.High)
	}
}

// rebuild returns one member's reconstruction of the clamped rows.
func (r *reconstruction) rebuild(member int) []float32 {
	r.members[member].Reconstruct(kernel.Resize(&r.output, len(r.clamped)), r.clamped)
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
	inputs := r.schema.Inputs()
	kernel.Resize(&r.terms, len(inputs))
	for i := range inputs {
		r.terms[i] = float32(min(r.term(row, inputs[i].Start, inputs[i].Width), maxTerm))
	}
	for _, gap := range model.GapsOf(r.rows.Gaps, row) {
		if r.terms[gap.Input] = price(r.Calibration, gap); r.Detector != nil { // which adds the price itself
			r.terms[gap.Input] = r.Typical[gap.Input]
		}
	}
	return r.terms
}

func (r *reconstruction) excesses(row int) []float32 {
	terms := r.columnTerms(row)
	kernel.Axpy(terms, -1, r.Typical)
	if r.Detector != nil {
		for _, gap := range model.GapsOf(r.rows.Gaps, row) {
			terms[gap.Input] = price(r.Calibration, gap)
		}
	}
	return terms
}

// impute feeds back, a few times, the mean of the members' reconstructions, each
// counted by its weight and kept within the training range. The guess starts from
// the training mean, since a plain reconstruction leans towards the value in doubt.
func (r *reconstruction) impute(cells []cell) {
	const rounds = 3
	rows, columns, totals := r.rows, r.schema.Inputs(), make([]float32, r.rows.Width)
	for _, at := range cells {
		c := &columns[at.input]
		if clear(rows.Row(at.row)[c.Start:][:c.Width]); c.Kind != feature.Category {
			rows.Row(at.row)[c.Start] = float32(c.Scaled(c.Fill))
		}
	}
	for range rounds {
		r.clamp()
		clear(totals)
		for m := range r.tiles {
			rebuilt, weights := r.rebuild(m), r.Weights[m*rows.Width:][:rows.Width]
			kernel.Axpy(totals, 1, weights)
			for _, at := range cells {
				mean, c := rows.Row(at.row), &columns[at.input]
				for f := c.Start; f < c.Start+c.Width; f++ {
					value := max(r.Low[f], min(rebuilt[at.row*rows.Width+f], r.High[f]))
					mean[f] += (value - mean[f]) * (weights[f] / totals[f])
				}
			}
		}
	}
}

// logReconstruction scores by a [model.Reconstruction].
type logReconstruction struct{ *reconstruction }

func (r logReconstruction) score(dst []float32) {
	r.reconstruction.score(dst)
	kernel.Log(dst, model.ReconstructionFloor)
}

func price(c *model.Calibration, gap feature.Gap) float32 {
	if gap.Unseen {
		return c.Unseen
	}
	return c.Missing[gap.Input]
}
