package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// flagBadRows makes a stream of standard input go on past rows that cannot be read
// or scored: each is named, and answered with anomaly 1 and no score.
// An answer that fails must leave any state as it was.
func (s *stream) flagBadRows(cmd *cobra.Command, model *evoae.Model, answer answer) answer {
	if !slices.Equal(s.paths, []string{"-"}) {
		return answer
	}
	s.options.KeepBadRows = true
	f := &flagger{schema: model.Schema(), answer: answer, tell: func(err error) {
		s.badRows++
		notef(cmd, "%v", err)
	}}
	return f.answerChunk
}

// badRowsError is the outcome of a stream that went on to its end.
func (s *stream) badRowsError() error {
	if s.badRows == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be scored", cells.Counted(s.badRows, "row"))
}

type flagger struct {
	schema *feature.Schema
	answer answer
	tell   func(error)

	scaled feature.Matrix
	parts  []*feature.Table // of the chunk at hand
}

func (f *flagger) answerChunk(chunk *feature.Table) (_ []*feature.Table, err error) {
	// What fails without rows is the fault of the columns.
	if f.parts, err = f.answer(chunk.Slice(0, 0)); err != nil {
		return nil, err
	}
	first := 0
	for row := range chunk.Len() {
		if err := dataset.Fault(chunk, row); err != nil {
			f.add(chunk.Slice(first, row))
			f.addBad(err)
			first = row + 1
		}
	}
	f.add(chunk.Slice(first, chunk.Len()))
	return f.parts, nil
}

// add answers rows, and halves them until it has found those that fail.
func (f *flagger) add(rows *feature.Table) {
	if rows.Len() == 0 {
		return
	}
	// A monitor would count the rows before a bad cell at every attempt.
	var parts []*feature.Table
	err := f.schema.TransformInto(&f.scaled, rows)
	if err == nil {
		parts, err = f.answer(rows)
	}
	switch half := rows.Len() / 2; {
	case err == nil:
		for i, part := range parts {
			for _, b := range opaque.Open(part).Blocks {
				opaque.Open(f.parts[i]).Append(b)
			}
		}
	case half == 0:
		f.addBad(err)
	default:
		f.add(rows.Slice(0, half))
		f.add(rows.Slice(half, rows.Len()))
	}
}

func (f *flagger) addBad(err error) {
	f.tell(err)
	for _, part := range f.parts {
		g, b := opaque.Open(part), &cells.Block{Rows: 1}
		if at := slices.Index(g.Header, "anomaly"); at >= 0 {
			b.Singles = slices.Repeat([]float32{float32(cells.Empty())}, len(g.Header))
			b.Singles[at] = 1
		} else {
			b.Doubles = slices.Repeat([]float64{cells.Empty()}, len(g.Header))
			if at := slices.Index(g.Header, "explanation"); at >= 0 {
				b.Doubles[at] = b.AddWord(withFlags(err.Error()))
			}
		}
		g.Append(b)
	}
}
