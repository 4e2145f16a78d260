package rows

import (
	"cmp"
	"hash/maphash"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
)

// A Set is scaled rows, which nothing may change. Nil is the empty set.
//
// A large table without gaps is scaled as its rows are gathered, so that it is
// never held twice, and images stay at their stored depth.
type Set struct {
	// Labels is nil, or holds each row's class, which is negative if it has none.
	Labels []int32

	schema *feature.Schema
	// A set has scaled values, or else a table.
	scaled *feature.Matrix
	table  *feature.Table
	gather func(*feature.Matrix, []int) error // from table
	filled bool
}

// HeldValues is the most values that Scale keeps as floats beside their table.
const HeldValues = 16 << 20

// Scale returns a table's rows under a schema.
func Scale(pool *parallel.Pool, schema *feature.Schema, t *feature.Table) (s *Set, err error) {
	s = &Set{schema: schema, table: t}
	if t.Len()*schema.Width() > HeldValues {
		if s.gather, err = schema.Gatherer(t); err != nil {
			return s, err
		}
		var gaps atomic.Bool
		blocks, errs := make([]feature.Matrix, pool.Threads()), make([]error, boundedBlocks(t.Len(), schema.Width()))
		pool.Run(len(errs), func(worker, i int) {
			if errs[i] = schema.TransformInto(&blocks[worker], t.Slice(evenPart(t.Len(), i, len(errs)))); len(blocks[worker].Gaps) > 0 {
				gaps.Store(true)
			}
		})
		if err = cmp.Or(errs...); err != nil || !gaps.Load() {
			return s, err
		}
	}
	s.scaled, err = schema.Transform(t)
	return s, err
}

// Of returns the set of a row-major matrix's rows.
func Of(m kernel.Matrix, labels []int32) *Set {
	return &Set{Labels: labels, scaled: &feature.Matrix{Rows: m.Rows, Width: m.Cols, Values: m.Data}}
}

// Len implements [Source].
func (s *Set) Len() int {
	switch {
	case s == nil:
		return 0
	case s.scaled == nil:
		return s.table.Len()
	}
	return s.scaled.Rows
}

// Width returns the number of values in a row.
func (s *Set) Width() int {
	if s.scaled == nil {
		return s.schema.Width()
	}
	return s.scaled.Width
}

// HasGaps reports whether any cell lacks a value.
func (s *Set) HasGaps() bool { return s != nil && s.scaled != nil && len(s.scaled.Gaps) > 0 }

// Fill writes the filler's estimates into the gaps, which still count in no loss.
func (s *Set) Fill(pool *parallel.Pool, filler *model.Filler) {
	if s.HasGaps() {
		filler.Fill(pool, s.schema, s.scaled)
		s.filled = true
	}
}

// Filled reports whether Fill has changed the set.
func (s *Set) Filled() bool { return s.filled }

// Gather implements [Source].
func (s *Set) Gather(dst *Batch, rows []int, _ Draw) {
	s.copyRows(dst.Pool, &dst.scaled, rows)
	target := kernel.View(dst.scaled.Values, len(rows), s.Width())
	dst.Values = Values{Input: target, Target: target, Labels: s.labelsOf(dst.Labels[:0], rows), Weights: dst.Weights[:0], Known: dst.Known[:0]}
	if len(dst.scaled.Gaps) > 0 {
		dst.Known = s.schema.KnownInto(dst.Known, &dst.scaled)
	}
}

func (s *Set) copyRows(pool *parallel.Pool, dst *feature.Matrix, rows []int) {
	kernel.Resize(&dst.Values, len(rows)*s.Width())
	if s.scaled != nil {
		model.Sample{Matrix: s.scaled, Rows: rows}.Gather(dst, 0, len(rows))
		return
	}
	dst.Rows, dst.Width, dst.Gaps = len(rows), s.Width(), dst.Gaps[:0]
	pool.Run(pool.Threads(), func(_, part int) {
		lo, hi := evenPart(len(rows), part, pool.Threads())
		_ = s.gather(&feature.Matrix{Values: dst.Values[lo*dst.Width:]}, rows[lo:hi]) // Scale has tried every row, and found no gap.
	})
}

func (s *Set) labelsOf(room []int32, rows []int) []int32 {
	if s.Labels != nil {
		for _, row := range rows {
			room = append(room, s.Labels[row])
		}
	}
	return room
}

// Block returns the rows from lo up to hi. It uses room only if it has to scale them.
func (s *Set) Block(room *Batch, lo, hi int) kernel.Matrix {
	if s.scaled == nil {
		s.Gather(room, Range(lo, hi), Draw{})
		return room.Target
	}
	return kernel.View(s.scaled.Values[lo*s.Width():], hi-lo, s.Width())
}

// Held returns the set with all of its values in memory, for a method that reads them again and again.
func (s *Set) Held() *Set {
	if s.scaled != nil {
		return s
	}
	held := *s
	held.scaled, _ = s.schema.Transform(s.table) // Scale has tried every row.
	return &held
}

// All returns every row of a Held set at once.
func (s *Set) All() Values {
	all := Values{Input: s.Block(nil, 0, s.Len()), Labels: s.Labels}
	if all.Target = all.Input; s.HasGaps() {
		all.Known = s.schema.KnownInto(nil, s.scaled)
	}
	return all
}

// Subset returns the listed rows as a set of their own.
func (s *Set) Subset(rows []int) *Set {
	part := &Set{schema: s.schema, Labels: s.labelsOf(nil, rows)}
	if s.scaled == nil && len(rows)*s.Width() > HeldValues/4 {
		part.table = s.table.Select(rows)
		part.gather, _ = s.schema.Gatherer(part.table) // Scale has found the columns.
	} else {
		part.scaled = new(feature.Matrix)
		s.copyRows(nil, part.scaled, rows)
	}
	return part
}

// Sample returns the listed rows, or all if the list is nil, in the form that
// calibration takes. Of a set that is not held it returns an even share.
func (s *Set) Sample(rows []int) model.Sample {
	if s == nil {
		return model.Sample{}
	}
	if s.scaled != nil {
		return model.Sample{Matrix: s.scaled, Rows: rows}
	}
	const fewest = 256
	if rows == nil {
		rows = Range(0, s.Len())
	}
	scaled := new(feature.Matrix)
	s.copyRows(nil, scaled, Thinned(rows, max(fewest, HeldValues/4/s.Width())))
	return model.Sample{Matrix: scaled}
}

// Copies finds the rows that are equal to an earlier one.
func (s *Set) Copies(pool *parallel.Pool) Copies {
	seed, hashes := maphash.MakeSeed(), make([]uint64, s.Len())
	EachBlock(pool, s, func(_ int, b *Batch, first int) {
		for i := range b.Target.Rows {
			row := b.Target.Row(i)
			hashes[first+i] = maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(&row[0])), 4*len(row)))
		}
	})
	// A map would take several times the time and memory of this open table.
	slots, first, found := slices.Repeat([]int32{-1}, 1<<bits.Len(uint(3*len(hashes)/2))), make(Copies, len(hashes)), false
	for row, hash := range hashes {
		at := int(hash>>1) & (len(slots) - 1)
		for slots[at] >= 0 && hashes[slots[at]] != hash {
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] < 0 {
			slots[at] = int32(row)
		}
		first[row] = slots[at]
		found = found || int(first[row]) != row
	}
	if !found {
		return nil
	}
	return first
}
