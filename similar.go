package evoae

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/memory"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/nearest"
)

// DefaultNeighbours is how many neighbours [Model.Similar] finds unless told otherwise.
const DefaultNeighbours = 5

// SimilarOptions adjust [Model.Similar]. The zero value works.
type SimilarOptions struct {
	// To holds the rows to search. Nil means the other rows of the table itself.
	To *feature.Table
	// K is the number of neighbours of each row. Zero means [DefaultNeighbours].
	K int
}

// Neighbour is a row that is near another.
type Neighbour struct {
	// Row counts from 0.
	Row int
	// Distance is Euclidean, between the values of the two codes.
	Distance float64
}

// Similar returns each row's nearest rows by code: the nearest first, and of equals
// the earliest. The search is exact. If there are fewer than K, it returns them all.
func (m *Model) Similar(t *feature.Table, options SimilarOptions) ([][]Neighbour, error) {
	if err := m.checkTable(t); err != nil {
		return nil, err
	}
	if options.K < 0 {
		return nil, feature.OptionError(fmt.Sprintf("cannot find %d neighbours", options.K))
	}
	own, others := options.To == nil, t.Len()-1
	if !own {
		others = options.To.Len()
	}
	k := max(0, min(cmp.Or(options.K, DefaultNeighbours), others))
	const neighbourBytes = 32
	if err := memory.Check(neighbourBytes * int64(k) * int64(t.Len())); err != nil {
		return nil, fmt.Errorf("finding %s for each of %s %w; ask for fewer", cells.Counted(k, "neighbour"), cells.Counted(t.Len(), "row"), err)
	}
	queries, width, err := m.codeValues(t)
	points := queries
	if err == nil && !own {
		points, _, err = m.codeValues(options.To)
	}
	if err != nil {
		return nil, err
	}
	if k == 0 {
		return make([][]Neighbour, t.Len()), nil
	}
	found := nearest.Search(kernel.View(queries, t.Len(), width), kernel.View(points, len(points)/width, width), k, own)
	neighbours := make([]Neighbour, len(found))
	for i, n := range found {
		neighbours[i] = Neighbour(n)
	}
	return slices.Collect(slices.Chunk(neighbours, k)), nil
}

// codeValues returns the rows' codes as the decoder takes them.
func (m *Model) codeValues(t *feature.Table) (values []float32, width int, err error) {
	width = m.runner().Networks()[0].Code()
	values = make([]float32, t.Len()*width)
	return values, width, m.runner().EachBlock(t, func(b *model.Block, first int) {
		b.Encode(values[first*width:][:b.Rows*width])
	})
}
