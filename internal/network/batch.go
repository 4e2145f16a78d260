package network

import (
	"sync"

	"github.com/evoae/evoae/internal/kernel"
)

// NoLabel marks a row that has no class.
const NoLabel = -1

// Batch is a block of rows for a Pass. It remembers where its input is zero, so
// keep it for as long as the rows stay the same. Passes of one network may share it.
type Batch struct {
	input, target kernel.Matrix
	labels        []int32

	listed, transposed sync.Once
	sparse             *kernel.Sparse // nil if the input is dense
	list, listT        kernel.Sparse
}

// Set points the batch at new rows, or tells it that their values have changed.
// input and target are row-major without gaps, and usually the same matrix.
// labels is nil, or holds each row's class or NoLabel.
func (b *Batch) Set(input, target kernel.Matrix, labels []int32) {
	b.input, b.target, b.labels = input, target, labels
	b.listed, b.transposed = sync.Once{}, sync.Once{}
}

func (b *Batch) nonZeros(w *workspace) *kernel.Sparse {
	b.listed.Do(func() { b.sparse = w.listNonZeros(&b.list, b.input) })
	return b.sparse
}

// nonZerosTransposed follows a call of nonZeros.
func (b *Batch) nonZerosTransposed() *kernel.Sparse {
	if b.sparse == nil {
		return nil
	}
	b.transposed.Do(func() { b.listT.FillTransposed(b.sparse) })
	return &b.listT
}
