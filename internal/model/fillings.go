package model

import (
	"slices"

	"github.com/evoae/evoae/feature"
)

// Fillings returns the estimate for each gap of a table, row by row.
func (r *Runner) Fillings(t *feature.Table) ([]feature.Filling, error) {
	size := r.BlockRows()
	blocks := make([][]feature.Filling, t.Len()/size+1)
	err := r.EachBlock(t, func(b *Block, first int) {
		found := make([]feature.Filling, 0, len(b.Gaps))
		b.EachFilling(func(f feature.Filling) {
			f.Row += int32(first)
			found = append(found, f)
		})
		blocks[first/size] = found
	})
	return slices.Concat(blocks...), err
}
