package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/cells/jsonrows"
)

// windowBytes of text make a block. The first window gives a stream its columns.
const windowBytes = 2 << 20

type reader struct {
	format.Source
	text    *format.Text
	request *format.Request
	batch   jsonrows.Batch
	awaited []int // the model's inputs whose keys no line has had yet
	noted   bool

	blocks  []*cells.Block
	failure error // to report after the rows before it
}

func open(in *format.Input, request format.Request) (*format.Source, error) {
	r := &reader{text: format.NewText(in, &request), request: &request}
	r.Table, r.Next = cells.Grid{Name: in.Name, HasNames: true}, r.next
	if err := r.text.SkipTo(1 + request.Skip); err != nil {
		return nil, err
	}
	// A table that is read whole has every key of every line.
	for rows := 0; r.failure == nil && (rows == 0 || !request.Streaming); {
		added := r.readWindow()
		if rows += added; r.failure == nil || errors.Is(r.failure, io.EOF) {
			if err := r.checkSize(rows); err != nil {
				return nil, err
			}
		}
	}
	switch ended := errors.Is(r.failure, io.EOF); {
	case r.failure != nil && !ended && (!request.Streaming || len(r.blocks) == 0):
		return nil, r.failure
	case len(r.batch.Header) == 0 && request.Skip+request.SkipFooter > 0:
		return nil, format.ErrAllSkipped(in.Name)
	case len(r.batch.Header) == 0:
		return nil, fmt.Errorf("%s is empty", in.Name)
	}
	r.Table.Header, r.batch.Frozen = cells.UniqueNames(r.batch.Header), true
	r.Written = r.Table.Header
	return &r.Source, nil
}

// checkSize keeps lines whose keys all differ from filling the memory with gaps.
func (r *reader) checkSize(rows int) error {
	if err := format.CheckCells(r.Table.Name, rows, len(r.batch.Header)); err != nil {
		return err
	}
	return format.CheckMemory(r.Table.Name, 10*int64(rows)*int64(len(r.batch.Header)))
}

func (r *reader) next() (*cells.Block, error) {
	for len(r.blocks) == 0 {
		if r.failure != nil {
			return nil, r.failure
		}
		r.readWindow()
	}
	b, width := r.blocks[0], len(r.Table.Header)
	if r.blocks[0], r.blocks = nil, r.blocks[1:]; len(b.Doubles) < b.Rows*width { // later lines brought more keys
		narrow, had := b.Doubles, len(b.Doubles)/b.Rows
		b.Doubles = slices.Repeat([]float64{cells.Empty()}, b.Rows*width)
		for row := range b.Rows {
			copy(b.Doubles[row*width:], narrow[row*had:][:had])
		}
	}
	if !r.request.Streaming {
		b.Compact()
	}
	return b, nil
}

// readWindow adds a block of the lines that have arrived, and returns its number of rows.
func (r *reader) readWindow() (rows int) {
	text, err := r.wholeLines()
	if err != nil {
		r.failure = err
		return 0
	}
	first, length, lines := r.text.Line, 0, 0
	var places []int32
	var faults map[int]string
	r.batch.Clear()
	for line := range bytes.Lines(text) {
		if r.batch.Rows()*len(r.batch.Header) > 4*format.ChunkCells {
			break
		}
		if len(bytes.TrimSpace(line)) > 0 {
			if err := r.addLine(line, first+lines); err != nil && !r.request.KeepBadRows {
				r.failure = err
				break
			} else if err != nil {
				faults = cells.WithFault(faults, first+lines, err)
				r.batch.AddEmpty()
			}
			places = append(places, int32(lines))
		}
		length, lines = length+len(line), lines+1
	}
	if r.text.Drop(length, lines); len(places) == 0 {
		return 0
	}
	if !r.batch.Frozen && r.request.Streaming && r.request.Schema != nil {
		r.expectInputs(r.request.Schema)
	}
	if r.awaited = slices.DeleteFunc(r.awaited, r.batch.Seen); len(r.awaited) > 0 {
		for _, place := range places {
			if line := first + int(place); faults[line] == "" {
				faults = cells.WithFault(faults, line, fmt.Errorf("%s, line %d lacks the key %s, which the model needs; null is a gap",
					r.Table.Name, line, cells.Quote(r.batch.Header[r.awaited[0]])))
			}
		}
	}
	r.addBlock(first, places, faults)
	return len(places)
}

func (r *reader) addBlock(first int, places []int32, faults map[int]string) {
	spellings := r.request.Spellings(r.batch.Header, true)
	b := r.batch.Block(func(column int) bool { return spellings[column] != format.ValueOnly })
	b.Rows, b.File, b.Unit, b.FirstLine, b.Lines, b.Faults = len(places), r.Table.Name, "line", first, places, faults
	if r.blocks = append(r.blocks, b); r.Table.Types == nil {
		r.Table.Types = r.batch.Types()
	}
	r.Table.Types = slices.Concat(r.Table.Types, make([]cells.Type, len(r.batch.Header)-len(r.Table.Types)))
}

// expectInputs adds the model's columns where the first lines, being bad, may lack them.
func (r *reader) expectInputs(schema *feature.Schema) {
	if !r.request.KeepBadRows || !schema.Named && len(r.batch.Header) > 0 {
		return
	}
	for _, role := range []feature.Role{feature.Input, feature.ID} {
		names := schema.Names(role)
		for i, column := range cells.MatchNames(names, r.batch.Header) {
			if column < 0 && role == feature.Input {
				r.awaited = append(r.awaited, len(r.batch.Header))
			}
			if column < 0 {
				r.batch.AddColumn(names[i])
			}
		}
	}
}

func (r *reader) addLine(line []byte, number int) error {
	if err := r.batch.Add(line, false); err != nil {
		if number == 1+r.request.Skip {
			err = fmt.Errorf("%w; JSON Lines has one whole object on each line", err)
		}
		return fmt.Errorf("%s, line %d: %w", r.Table.Name, number, err)
	}
	if r.batch.Late == "" || r.noted {
		return nil
	}
	late := fmt.Sprintf("line %d has the key %s, which the first lines lack", number, cells.Quote(r.batch.Late))
	if r.request.KeepSpelling && !r.request.KeepBadRows { // the table is written out again
		return fmt.Errorf("%s, %s; give it to line 1 too, as null", r.Table.Name, late)
	}
	r.noted = true
	r.Table.Note("%s; such keys are passed over", late)
	return nil
}

// wholeLines returns some lines, less those to be skipped at the end, or else io.EOF.
func (r *reader) wholeLines() ([]byte, error) {
	for want, waited := windowBytes, !r.text.Live; ; want, waited = max(want, 2*len(r.text.Data)), true {
		if waited { // what a pipe has brought is answered first
			if err := r.text.Fill(want); err != nil {
				return nil, err
			}
		}
		switch length := len(format.WithoutLastLines(r.text.String()[:bytes.LastIndexByte(r.text.Data, '\n')+1], r.request.SkipFooter)); {
		case length > 0:
			return r.text.Data[:length], nil
		case r.text.Ended && r.request.SkipFooter == 0 && len(r.text.Data) > 0: // it ends with a carriage return
			return r.text.Data, nil
		case r.text.Ended:
			return nil, io.EOF
		case len(r.text.Data) > format.MaxLineBytes:
			return nil, fmt.Errorf("%s, line %d: the row is longer than %d bytes, which is the limit", r.Table.Name, r.text.Line, format.MaxLineBytes)
		}
	}
}
