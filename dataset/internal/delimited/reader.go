package delimited

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/layout"
	"github.com/evoae/evoae/internal/cells"
)

// Text is read a window at a time, and a window's pieces are parsed in parallel.
const (
	pieceBytes  = 256 << 10
	windowBytes = 8 * pieceBytes
)

// A reader reads the rows below a header.
type reader struct {
	format.Source
	*format.Text
	request *format.Request

	delimiter, lineEnd byte
	builder            layout.Builder // each piece gets a copy
	runs               []int          // see numberRuns
	joiner             layout.Joiner
	parsed             []*cells.Block
	failure            error // to report after the rows before it
}

// sizes returns the bytes of a piece and of a window. Wide rows get larger ones,
// or the work that each chunk costs for each column would outgrow that on its cells.
func (r *reader) sizes() (piece, window int) {
	const bytesPerColumn, largestWindow = 512, 4 * windowBytes
	piece = min(max(bytesPerColumn*r.builder.Width, pieceBytes), largestWindow/2)
	return piece, min(piece*(windowBytes/pieceBytes), largestWindow)
}

func (r *reader) next() (*cells.Block, error) {
	for len(r.parsed) == 0 {
		if r.failure != nil {
			return nil, r.failure
		}
		r.failure = r.parseWindow()
	}
	b := r.parsed[0]
	r.parsed[0], r.parsed = nil, r.parsed[1:]
	return b, nil
}

// parseWindow parses what it can without waiting on a pipe, or else reads more.
func (r *reader) parseWindow() error {
	piece, window := r.sizes()
	if !r.Live {
		if err := r.Fill(window); err != nil {
			return err
		}
	}
	rows, footer := r.cutFooter()
	pieces, length := r.split(rows, piece)
	switch {
	case length > 0:
	case r.Ended:
		if sample := (&scanner{text: footer, delimiter: r.delimiter, lines: r.Line}).sample(); len(sample) > 0 {
			r.builder.NoteFooter(&r.Table, sample[0])
		}
		return io.EOF
	case len(r.Data) > format.MaxLineBytes:
		return errLongLine(r.Table.Name, r.Line)
	default:
		return r.Fill(max(window, 2*len(r.Data)))
	}
	if err := r.settleMarks(rows[:length]); err != nil {
		return err
	}
	lines, err := r.parse(pieces)
	r.Drop(length, lines)
	return err
}

// parse adds the blocks of pieces to those parsed, and returns their number of lines.
func (r *reader) parse(pieces []string) (lines int, err error) {
	parsers := make([]parser, len(pieces))
	_ = format.InParallel(r.request.Threads, len(pieces), func(i int) error {
		parsers[i] = parser{
			Builder: r.builder, scanner: scanner{text: pieces[i], delimiter: r.delimiter},
			runs: r.runs, labels: r.request.Labels, keepBadRows: r.request.KeepBadRows,
		}
		parsers[i].parse(r.lineEnd)
		return nil
	})
	for i := range parsers {
		p := &parsers[i]
		p.Block.FirstLine = r.Line + lines
		block, err := r.joiner.Join(&r.Table, &p.Builder)
		if err != nil {
			return lines, err
		}
		for _, bad := range p.badRows {
			bad.Line, bad.Misfit = bad.Line+block.FirstLine, false
			block.Faults = cells.WithFault(block.Faults, block.FirstLine+bad.line, r.builder.Explain(bad.RowError, r.Table.Name, 0))
		}
		if r.parsed = append(r.parsed, block); p.failure != nil {
			p.failure.Line += block.FirstLine
			return lines, r.builder.Explain(p.failure, r.Table.Name, r.lastLine())
		}
		lines += p.lines
	}
	return lines, nil
}

// lastLine returns that of the file, or 0 if it has not been read yet.
func (r *reader) lastLine() int {
	if !r.Ended {
		return 0
	}
	_, lines := format.FirstLines(r.String(), math.MaxInt)
	return r.Line + lines - 1
}

// cutFooter splits the buffer's complete lines, less those to be skipped, into
// rows and what would be a footer if the file ended here. That waits for more text.
func (r *reader) cutFooter() (rows, footer string) {
	const longestRemark = 4096
	text := r.String()
	if !r.Ended {
		text = text[:strings.LastIndexByte(text, r.lineEnd)+1]
	}
	text = format.WithoutLastLines(text, r.request.SkipFooter)
	start, rest := len(text), text
	var below layout.Record // the remark on the line below
	for range layout.MostFooterLines {
		above := format.WithoutLastLines(rest, 1)
		line := rest[len(above):]
		if line == "" || len(line) > r.builder.Width+longestRemark {
			break
		}
		record, err := (&scanner{text: line, delimiter: r.delimiter}).record(0)
		blank := record.Filled() == 0
		if err != nil || !blank && !r.builder.IsRemark(record) {
			break
		}
		if blank && below.Filled() > 0 && r.builder.StartsFooter(below, true) || !blank && r.builder.StartsFooter(record, false) {
			start = len(above)
		}
		rest, below = above, record
	}
	if start < len(text) && wholeRecords(text[:start], r.delimiter, r.lineEnd) < start { // it is the end of a quoted cell
		return text, ""
	}
	return text[:start], text[start:]
}

// split cuts text's complete records into pieces.
func (r *reader) split(text string, piece int) (pieces []string, length int) {
	for r.request.KeepBadRows {
		n := r.strayQuote(text[length:])
		if n == 0 {
			break
		}
		pieces, length = append(pieces, text[length:length+n]), length+n
	}
	for size := piece; length < len(text); {
		rest := text[length:]
		n := wholeRecords(rest[:min(size, len(rest))], r.delimiter, r.lineEnd)
		if size >= len(rest) && r.Ended {
			n = len(rest)
		}
		switch {
		case n > 0:
			pieces, length, size = append(pieces, rest[:n]), length+n, piece
		case size >= len(rest):
			return pieces, length
		default:
			size *= 2
		}
	}
	return pieces, length
}

// settleMarks works out the decimal mark from whole records, unless it is known.
func (r *reader) settleMarks(text string) (err error) {
	signs := ".,"
	if r.delimiter == ',' {
		signs = `"` // a decimal comma would have to be quoted
	}
	marks := &r.builder.Marks
	if !marks.Settled() && (strings.Contains(text, signs[:1]) || strings.Contains(text, signs[len(signs)-1:])) {
		var survey layout.MarkSurvey
		s := scanner{text: text, delimiter: r.delimiter, lines: r.Line}
		for column := 0; !s.done() && (!survey.Enough() || column > 0) && column <= cells.MaxColumns; column++ {
			line := s.lines
			field, _, last, err := s.field()
			if err != nil {
				break // the parser will report it
			}
			if survey.Add(field, line, column); last {
				column = -1
			}
		}
		if *marks, err = survey.OfText(r.delimiter, r.request.Schema); err != nil {
			return fmt.Errorf("%s, %w", r.Table.Name, err)
		}
	}
	r.Table.DecimalComma = marks.Comma
	return nil
}
