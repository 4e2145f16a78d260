package feature

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// Names of the columns that hold what came beside a table's cells.
const (
	labelName = "label"
	pathName  = "path"
)

// A Table is rows of raw cells under column names. It never changes, and is
// safe for concurrent use. Rows and columns count from 0.
type Table struct{ gridBox } //nolint:unused // The linter does not follow package opaque.

type gridBox = opaque.Box[cells.Grid] //nolint:unused // The linter does not follow package opaque.

// Image is the shape of rows that are pictures. Pixels run row by row, with
// each pixel's channels together.
type Image struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
	// Max is the value of full intensity, such as 255. Zero means unknown:
	// Fit then takes the range from the pixels.
	Max float64 `json:"max"`
}

// Size returns the number of values in one image.
func (im Image) Size() int { return cells.Image(im).Size() }

func (im Image) check(columns int) error {
	if min(im.Height, im.Width, im.Channels) < 1 || max(im.Height, im.Width, im.Channels) > columns || im.Size() != columns {
		return fmt.Errorf("an image of %d×%d×%d does not have %d values", im.Height, im.Width, im.Channels, columns)
	}
	return nil
}

var errNoTable = errors.New("the table is nil")

func (t *Table) grid() *cells.Grid { return opaque.Open(t) }

// Len returns the number of rows.
func (t *Table) Len() int { return t.grid().Len() }

// bytes returns the size of the stored cells.
func (t *Table) bytes() (size int64) {
	for _, b := range t.grid().Blocks {
		size += int64(len(b.Bytes)) + 4*int64(len(b.Singles)) + 8*int64(len(b.Doubles))
	}
	return size
}

// Names returns the column names. Columns that came without are x1, x2, ...
func (t *Table) Names() []string { return slices.Clone(t.grid().Header) }

// Image returns the shape of a row, or nil if the rows are not images.
func (t *Table) Image() *Image {
	if t.grid().Picture == nil {
		return nil
	}
	im := Image(*t.grid().Picture)
	return &im
}

// Text returns a cell as text, which is "" for an empty cell.
func (t *Table) Text(row, column int) string { return t.grid().Text(row, column) }

// Number returns a cell as a number, or NaN if it holds none.
func (t *Table) Number(row, column int) float64 {
	b, cell := t.grid().Cell(row, column)
	if v, ok := cells.ParseNumber(b.Word(cell)); ok {
		return v
	}
	if math.IsNaN(cell) {
		return math.NaN()
	}
	return cell
}

// Where says where a row came from, such as "sales.csv, line 12".
func (t *Table) Where(row int) string { return t.grid().Where(row) }

// Notes says what the reader passed over, such as a title above the header.
func (t *Table) Notes() []string { return slices.Clone(t.grid().Remarks) }

// Select returns the given rows, in the given order, without copying cells.
// Like indexing a slice, it panics on a row that is out of range.
func (t *Table) Select(rows []int) *Table {
	chosen := *t
	chosen.grid().Chosen = make([]int, len(rows))
	for i, row := range rows {
		if row < 0 || row >= t.Len() {
			panic(fmt.Sprintf("feature: row %d of a table of %d rows", row, t.Len()))
		}
		chosen.grid().Chosen[i] = t.grid().StoredRow(row)
	}
	return &chosen
}

// Slice returns the rows from up to but not including to, as Select does.
func (t *Table) Slice(from, to int) *Table {
	rows := make([]int, to-from)
	for i := range rows {
		rows[i] = from + i
	}
	return t.Select(rows)
}

// WithLabels returns the table with one label for each row, "" for none. The
// labels act as a column called "label", which Fit takes as the label.
func (t *Table) WithLabels(labels []string) (*Table, error) {
	if t == nil {
		return nil, errNoTable
	}
	if len(labels) != t.Len() {
		return nil, fmt.Errorf("%s has %d rows, but there are %d labels", t.grid().Source(), t.Len(), len(labels))
	}
	labelled := *t
	labelled.grid().SideLabels = make([]string, t.grid().Stored())
	for row, label := range labels {
		labelled.grid().SideLabels[t.grid().StoredRow(row)] = label
	}
	return &labelled, nil
}

// Labels returns each row's label as Fit would read it under options, with ""
// for a row that has none. It returns nil if there are no labels.
func (t *Table) Labels(options Options) ([]string, error) {
	if t == nil {
		return nil, errNoTable
	}
	columns, err := assignRoles(t, options)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(columns, func(c Column) bool { return c.Role == Label })
	if at < 0 {
		return nil, nil
	}
	if columns[at].Attached {
		at = sideLabels
	}
	return t.labelTexts(at, newMarkers(options.Missing, options.NotMissing)), nil
}

// Where a column is, when it is not at a position in the cells.
const (
	absent     = -1
	sideLabels = -2
	sidePaths  = -3
)

// text is Text for a position or a side column.
func (t *Table) text(row, at int) string {
	switch at {
	case sideLabels:
		return t.grid().SideLabels[t.grid().StoredRow(row)]
	case sidePaths:
		return t.grid().SidePaths[t.grid().StoredRow(row)]
	}
	return t.Text(row, at)
}

func (t *Table) labelTexts(at int, missing *markers) []string {
	labels := make([]string, t.Len())
	for row := range labels {
		if label := t.text(row, at); !missing.word(label) {
			labels[row] = label
		}
	}
	return labels
}
