package model

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

const (
	tileValues = 1024
	// maxTerm bounds the squares inside the logarithms, and a score.
	maxTerm = 1e30
)

func (r *Runner) tileWeights() {
	width := r.model.Schema.Width()
	r.tiles = nil
	for weights := range slices.Chunk(r.model.Calibration.Weights, width) {
		r.tiles = append(r.tiles, slices.Repeat(weights, max(1, tileValues/width)))
	}
}

// Score returns the rows' anomaly scores. The model must have a calibration.
func (b *Block) Score() []float32 {
	b.clamp()
	clear(kernel.Resize(&b.errors, len(b.Values)))
	for m, tile := range b.runner.tiles {
		squares := b.residuals(m)
		kernel.Mul(squares, 1, squares, squares)
		for from := 0; from < len(squares); from += len(tile) {
			to := min(from+len(tile), len(squares))
			kernel.MulAdd(b.errors[from:to], b.errors[from:to], 1, squares[from:to], tile[:to-from])
		}
	}
	return b.sumTerms()
}

// clamp keeps a far-out value from spoiling the reconstruction of the other
// columns, so that the blame stays on its own.
func (b *Block) clamp() {
	c := b.runner.model.Calibration
	kernel.Resize(&b.clamped, len(b.Values))
	for row := range b.Rows {
		clamped, low, high := b.clamped[row*b.Width:][:b.Width], c.Low[:b.Width], c.High[:b.Width]
		for f, x := range b.Row(row)[:b.Width] {
			if x < low[f] {
				x = low[f]
			} else if x > high[f] {
				x = high[f]
			}
			clamped[f] = x
		}
	}
}

// residuals returns the rows less one member's reconstruction of the clamped rows.
func (b *Block) residuals(member int) []float32 {
	b.runner.members[member].Reconstruct(kernel.Resize(&b.output, len(b.Values)), b.clamped)
	kernel.Combine(b.output, 1, b.Values, -1, b.output)
	return b.output
}

func (b *Block) sumTerms() []float32 {
	kernel.Resize(&b.scores, b.Rows)
	for row := range b.Rows {
		var sum float64
		if len(GapsOf(b.Gaps, row)) == 0 {
			sum = b.term(row, 0, b.Width)
		} else {
			for _, term := range b.Terms(row) {
				sum += float64(term)
			}
		}
		b.scores[row] = float32(min(sum, maxTerm))
	}
	return b.scores
}

// term sums the score's parts for some features of a row. It multiplies where
// it can, since one logarithm costs as much as twenty products.
func (b *Block) term(row, start, width int) (sum float64) {
	const flush = math.MaxFloat64 / maxTerm / 2
	at := row*b.Width + start
	values, clamped := b.Values[at:][:width], b.clamped[at:][:width]
	c := b.runner.model.Calibration
	product := 1.0
	for f, squared := range b.errors[at:][:width] {
		if !(squared < maxTerm) {
			squared = maxTerm
		}
		if product *= 1 + float64(squared); product > flush {
			sum, product = sum+math.Log(product), 1
		}
		if values[f] != clamped[f] {
			excess := float64(c.Beyond[start+f]) * float64(values[f]-clamped[f])
			sum += float64(c.Outside) * math.Log(1+min(excess*excess, maxTerm))
		}
	}
	return sum + math.Log(product)
}

// Terms returns, after Score, what each input column adds to a row's score.
func (b *Block) Terms(row int) []float32 {
	c, inputs := b.runner.model.Calibration, b.runner.model.Schema.Inputs()
	kernel.Resize(&b.terms, len(inputs))
	for i := range inputs {
		b.terms[i] = float32(min(b.term(row, inputs[i].Start, inputs[i].Width), maxTerm))
	}
	for _, gap := range GapsOf(b.Gaps, row) {
		b.terms[gap.Input] = c.Missing[gap.Input]
		if gap.Unseen {
			b.terms[gap.Input] = c.Unseen
		}
	}
	return b.terms
}
