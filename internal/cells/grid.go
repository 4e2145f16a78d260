package cells

import (
	"cmp"
	"fmt"
	"math"
	"sort"
	"strconv"
	"strings"
)

// MaxColumns limits a table, far above what fits a dense network.
const MaxColumns = 250_000

// IndexName is what a first column without a name is called.
const IndexName = "Unnamed: 0"

// Image has the fields of feature.Image.
type Image struct {
	Height, Width, Channels int
	Max                     float64
}

// A Grid is a table: blocks of rows under one header.
type Grid struct {
	Name         string // of the source, for messages
	Header       []string
	HasNames     bool   // the header came from the source, not from Numbered
	IsArray      bool   // the source has no notion of columns, so none is an id
	Picture      *Image // the leading columns are this image's pixels
	OwnLabel     string // the column that the source declares to be the label
	Resized      bool   // the images were resized to Picture on request
	DecimalComma bool
	AreIDs       bool  // the columns only identify the rows of an output
	Skipped      []int // columns that must not feed a model
	OmitHeader   bool  // text is written without a header, as the source was
	Remarks      []string
	RowNames     []string // columns that the source declares to name its rows
	Types        []Type   // of each column, if the source declares them

	Blocks []*Block
	// SideLabels and SidePaths came beside the cells, one for each stored row.
	SideLabels, SidePaths []string
	// Chosen lists the stored rows that the grid shows; nil shows them all.
	Chosen []int
	// Places gives each stored row's place in the table that it was copied from, if it was.
	Places []int

	ends []int // stored rows up to and including each block
}

// Numbered returns the names of n columns that have none: prefix1, prefix2, ...
func Numbered(prefix string, n int) []string {
	// One string holds them all, since an image has tens of thousands.
	var all strings.Builder
	all.Grow(n * (len(prefix) + len(strconv.Itoa(n))))
	names, digits := make([]string, n), make([]byte, 0, 20)
	for i := range names {
		start := all.Len()
		all.WriteString(prefix)
		all.Write(strconv.AppendInt(digits, int64(i+1), 10))
		names[i] = all.String()[start:]
	}
	return names
}

// Append adds a block of rows.
func (g *Grid) Append(b *Block) {
	if b.Rows > 0 {
		g.ends = append(g.ends, g.Stored()+b.Rows)
		g.Blocks = append(g.Blocks, b)
	}
}

// WithoutRows returns a copy that has no blocks.
func (g *Grid) WithoutRows() Grid {
	empty := *g
	empty.Blocks, empty.ends = nil, nil
	return empty
}

// Stored returns the number of rows in the blocks.
func (g *Grid) Stored() int {
	if len(g.ends) == 0 {
		return 0
	}
	return g.ends[len(g.ends)-1]
}

// Len returns the number of rows shown.
func (g *Grid) Len() int {
	if g.Chosen != nil {
		return len(g.Chosen)
	}
	return g.Stored()
}

// StoredRow returns the place of a shown row among the stored ones.
func (g *Grid) StoredRow(row int) int {
	if g.Chosen != nil {
		return g.Chosen[row]
	}
	return row
}

// Place returns a shown row's place among the rows of its source.
func (g *Grid) Place(row int) int {
	if row = g.StoredRow(row); g.Places != nil {
		return g.Places[row]
	}
	return row
}

// Locate returns the block that holds a row, and the row's index in it.
func (g *Grid) Locate(row int) (*Block, int) {
	row = g.StoredRow(row)
	if row < g.ends[0] {
		return g.Blocks[0], row
	}
	i := sort.SearchInts(g.ends, row+1)
	return g.Blocks[i], row - g.ends[i-1]
}

// Run is Locate that also counts the rows from there up to end that follow one another in the block and in their source.
func (g *Grid) Run(row, end int) (b *Block, first, count int) {
	b, first = g.Locate(row)
	most := min(b.Rows-first, end-row)
	if g.Chosen == nil && g.Places == nil {
		return b, first, most
	}
	for count = 1; count < most && g.StoredRow(row+count) == g.StoredRow(row)+count && g.Place(row+count) == g.Place(row)+count; {
		count++
	}
	return b, first, count
}

// Cell returns one cell and the block that can spell it.
func (g *Grid) Cell(row, column int) (*Block, float64) {
	b, r := g.Locate(row)
	return b, b.Cell(r*len(g.Header) + column)
}

// Text spells one cell.
func (g *Grid) Text(row, column int) string {
	b, cell := g.Cell(row, column)
	return b.Text(cell)
}

// Source names the table for a message.
func (g *Grid) Source() string {
	return cmp.Or(g.Name, "the table")
}

// Note adds a remark on the source.
func (g *Grid) Note(format string, args ...any) {
	g.Remarks = append(g.Remarks, g.Source()+": "+fmt.Sprintf(format, args...))
}

// IsEmpty reports whether a column has nothing in it.
func (g *Grid) IsEmpty(column int) bool {
	for row := range g.Len() {
		if b, cell := g.Cell(row, column); !b.IsEmpty(cell) {
			return false
		}
	}
	return true
}

// HasWords reports whether a column holds any word.
func (g *Grid) HasWords(column int) bool {
	for _, b := range g.Blocks {
		for i := column; len(b.Words) > 0 && i < len(b.Doubles); i += len(g.Header) {
			if math.Float64bits(b.Doubles[i])>>32 == wordTag {
				return true
			}
		}
	}
	return false
}

// Where says where a row came from, such as "sales.csv, line 12".
func (g *Grid) Where(row int) string {
	if g.SidePaths != nil {
		return strconv.Quote(g.SidePaths[g.StoredRow(row)])
	}
	b, r := g.Locate(row)
	place := fmt.Sprintf("%s %d", cmp.Or(b.Unit, "row"), b.Line(r))
	if b.File == "" {
		return place
	}
	return b.File + ", " + place
}

// WhereCell says where a cell came from.
func (g *Grid) WhereCell(row, column int) string {
	if g.HasNames {
		return fmt.Sprintf("%s, column %d (%s)", g.Where(row), column+1, Quote(g.Header[column]))
	}
	return fmt.Sprintf("%s, column %d", g.Where(row), column+1)
}
