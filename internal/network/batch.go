package network

import (
	"sync"

	"github.com/evoae/evoae/internal/kernel"
)

// NoLabel marks a row that has no class.
const NoLabel = -1

// Rows is what a network learns from. Its matrices are row-major without gaps.
type Rows struct {
	// Input and Target are usually the same matrix.
	Input, Target kernel.Matrix
	// Labels is empty, or holds each row's class or NoLabel.
	Labels []int32
	// Weights is empty, or holds each row's weight in the reconstruction loss.
	Weights []float32
	// Known is empty, or holds 1 for each value of Target that counts and 0 for the others.
	Known []float32
}

// Values returns the number of values of Target that count, and at least 1.
func (r Rows) Values() float64 {
	if len(r.Known) > 0 {
		return max(kernel.Dot(r.Known, r.Known), 1)
	}
	return float64(r.Target.Rows) * float64(r.Target.Cols)
}

// Range returns the rows from lo up to hi, which share r's values.
func (r Rows) Range(lo, hi int) Rows {
	width := r.Target.Cols
	return Rows{r.Input.RowRange(lo, hi), r.Target.RowRange(lo, hi), part(r.Labels, lo, hi), part(r.Weights, lo, hi), part(r.Known, lo*width, hi*width)}
}

func part[T any](optional []T, lo, hi int) []T {
	if len(optional) == 0 {
		return nil
	}
	return optional[lo:hi]
}

// Batch is Rows for a Pass. It remembers where its input is zero, so keep it
// for as long as the rows stay the same. Passes of one network may share it.
type Batch struct {
	Rows
	// Reused says that the same rows serve many passes.
	Reused bool
	listed sync.Once
	list   nonZeros
	sparse *nonZeros // nil if the input is dense
}

// Set points the batch at new rows, or tells it that their values have changed.
func (b *Batch) Set(rows Rows) { b.Rows, b.listed = rows, sync.Once{} }

func (b *Batch) nonZeros(w *workspace) *nonZeros {
	b.listed.Do(func() { b.sparse = w.listNonZeros(&b.list, b.Input, b.Reused) })
	return b.sparse
}

// nonZeros lists the values of a sparse matrix. Nil stands for a dense one.
type nonZeros struct {
	rows, columns kernel.Sparse
	transposed    sync.Once
}

func (n *nonZeros) byRow() *kernel.Sparse {
	if n == nil {
		return nil
	}
	return &n.rows
}

func (n *nonZeros) byColumn() *kernel.Sparse {
	if n == nil {
		return nil
	}
	n.transposed.Do(func() { n.columns.FillTransposed(&n.rows) })
	return &n.columns
}
