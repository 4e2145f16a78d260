package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/evoae/evoae/internal/cells"
)

// A numberPage gives the cells of a page of plain numbers straight from its
// data, which is several times as fast as by way of parquet.Value.
type numberPage interface {
	// fill writes the next count cells, stride apart.
	fill(dst []float64, stride, count int)
	// fillSingles writes the next cells of a page of float32.
	fillSingles(dst []float32)
}

// newNumberPage returns nil for a page of anything else. present is the definition level of a value that is not null.
func newNumberPage(page parquet.Page, present int) numberPage {
	layout, data := pageLayout{present: byte(present)}, page.Data()
	if page.NumNulls() > 0 {
		layout.levels = page.DefinitionLevels()
	}
	if dictionary := page.Dictionary(); dictionary != nil {
		layout.indexed, layout.indexes, data = true, data.Int32(), dictionary.Page().Data()
	}
	switch page.Type().Kind() {
	case parquet.Float:
		return &typedPage[float32]{layout, data.Float()}
	case parquet.Double:
		return &typedPage[float64]{layout, data.Double()}
	case parquet.Int32:
		return &typedPage[int32]{layout, data.Int32()}
	case parquet.Int64:
		values := data.Int64()
		if layout.indexed && !slices.ContainsFunc(layout.indexes, func(i int32) bool { return cells.OutgrowsFloat(values[i]) }) ||
			!layout.indexed && !slices.ContainsFunc(values, cells.OutgrowsFloat) {
			return &typedPage[int64]{layout, values}
		}
	}
	return nil
}

type pageLayout struct {
	levels  []byte // nil if no value is null
	present byte
	// If indexed, the values are a dictionary, and each cell that is not null has an index.
	indexed bool
	indexes []int32
}

type typedPage[T int32 | int64 | float32 | float64] struct {
	pageLayout
	values []T
}

func (p *typedPage[T]) fill(dst []float64, stride, count int) { fill(p, dst, stride, count) }

func (p *typedPage[T]) fillSingles(dst []float32) {
	if values, ok := any(p.values).([]float32); ok && p.levels == nil && !p.indexed {
		p.values = p.values[copy(dst, values[:len(dst)]):]
	} else {
		fill(p, dst, 1, len(dst))
	}
}

func fill[T int32 | int64 | float32 | float64, Cell float32 | float64](p *typedPage[T], dst []Cell, stride, count int) {
	levels, indexes, values, taken := p.levels, p.indexes, p.values, 0
	for i := range count {
		switch {
		case levels != nil && levels[i] != p.present:
			dst[i*stride] = Cell(cells.Empty())
			continue
		case p.indexed:
			dst[i*stride] = Cell(cells.Float64(float64(values[indexes[taken]])))
		default:
			dst[i*stride] = Cell(cells.Float64(float64(values[taken])))
		}
		taken++
	}
	if levels != nil {
		p.levels = levels[count:]
	}
	if p.indexed {
		p.indexes = indexes[taken:]
	} else {
		p.values = values[taken:]
	}
}
