// Package parquet reads and writes Parquet files.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	thriftformat "github.com/parquet-go/parquet-go/format"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
)

// Format is Parquet.
var Format = format.Format{
	Recognise: func(in *format.Input) bool {
		return in.StartsWith("PAR1\x15") || in.StartsWith("PAR1") && IsNamed(in.Name)
	}, Open: open,
	Extensions: []string{".parquet"}, NewWriter: func(out io.Writer, _ string) format.Writer { return &writer{out: out} },
}

// IsNamed reports whether a path is that of a Parquet file.
func IsNamed(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".parquet") }

// A reader reads a page of each column at a time.
type reader struct {
	format.Source
	columns   []*column
	keys      []string // the values of the last columns, which the file's folders give
	spellings []format.Spelling
	singles   bool // every column is of plain float32
	done      int
	threads   int
}

func open(in *format.Input, request format.Request) (*format.Source, error) {
	whole, err := in.Rest()
	if err != nil {
		return nil, err
	}
	r := &reader{threads: request.Threads}
	r.Table.Name, r.Next = in.Name, r.next
	if err := format.Guard(func() error { return r.open(whole, &request) }); err != nil {
		return nil, fmt.Errorf("%s cannot be read as Parquet: %w", in.Name, err)
	}
	return &r.Source, nil
}

func (r *reader) open(whole *io.SectionReader, request *format.Request) error {
	if err := checkFooter(whole); err != nil {
		return err
	}
	file, err := parquet.OpenFile(whole, whole.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	for _, group := range file.Metadata().RowGroups {
		if r.Rows += int(group.NumRows); group.NumRows < 0 || r.Rows < 0 {
			return errors.New("its number of rows is damaged")
		}
	}
	leaves, leftOut := findLeaves(file.Root(), nil)
	if err := checkPages(whole, file.Metadata(), leaves, request.Threads); err != nil {
		return err
	}
	var names []string
	for _, c := range leaves {
		c.groups, c.first, c.length = file.RowGroups(), len(names), 1
		if c.present > 0 {
			if c.length, err = c.listLength(); err != nil {
				return err
			}
		}
		if err := format.CheckColumns("it", len(names)+c.length); err != nil {
			return err
		}
		if names = append(names, c.names()...); c.length == 0 {
			leftOut = append(leftOut, c.name)
		} else {
			r.columns, r.Closers = append(r.columns, c), append(r.Closers, c)
		}
	}
	if len(names) == 0 {
		return fmt.Errorf("it has no plain column, only the maps or lists of unequal length %s", cells.QuoteList(leftOut))
	}
	if len(leftOut) > 0 {
		r.Table.Note("left out the maps or lists of unequal length %s", cells.QuoteList(leftOut))
	}
	r.describe(file, names, request)
	return nil
}

// findLeaves returns the columns below a group, which may be within a list, and the names of its maps.
func findLeaves(group *parquet.Column, list *column) (leaves []*column, maps []string) {
	for _, child := range group.Columns() {
		c := &column{Column: child, name: columnName(child)}
		switch wraps := list != nil && (child.Repeated() || group.Repeated() && len(group.Columns()) == 1); {
		case list == nil && child.Repeated():
			if c.present = child.MaxDefinitionLevel(); len(group.Path()) > 0 && len(group.Columns()) == 1 {
				c.name = columnName(group)
			}
		case wraps: // "list" and "element" are no part of the name
			c.present, c.name = list.present, list.name
		case list != nil:
			c.present, c.name = list.present, list.name+"."+cleanName(child.Name())
		}
		switch {
		case child.Leaf():
			leaves = append(leaves, c)
		case child.Repeated() && (child.Name() == "key_value" || child.Name() == "map"):
			maps = append(maps, c.name)
		default:
			if c.present == 0 {
				c = nil
			}
			inner, innerMaps := findLeaves(child, c)
			leaves, maps = append(leaves, inner...), append(maps, innerMaps...)
		}
	}
	return leaves, maps
}

func columnName(c *parquet.Column) string { return cleanName(strings.Join(c.Path(), ".")) }

func cleanName(name string) string { return strings.ToValidUTF8(strings.TrimSpace(name), "\ufffd") }

// names returns that of each of the column's cells in a row.
func (c *column) names() []string {
	if c.present == 0 {
		return []string{c.name}
	}
	names := make([]string, c.length)
	for i := range names {
		names[i] = c.name + "." + strconv.Itoa(i)
	}
	return names
}

// describe fills in the table's columns, and how each one's cells are made.
func (r *reader) describe(file *parquet.File, names []string, request *format.Request) {
	g := &r.Table
	for _, key := range partitionKeys(g.Name, request) {
		if !slices.Contains(names, key.name) {
			names, r.keys = append(names, key.name), append(r.keys, key.value)
		}
	}
	g.Header, g.HasNames, g.Types = cells.UniqueNames(names), true, make([]cells.Type, len(names))
	r.spellings = request.Spellings(g.Header, true)
	zones := timeZones(file)
	// The library forgets logical types that it does not know, such as float16.
	elements := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e thriftformat.SchemaElement) bool { return !e.Type.Valid })
	for _, c := range r.columns {
		logical := elements[c.Index()].LogicalType.Value
		if logical == nil && c.Type().LogicalType() != nil { // an old file, with only a converted type
			logical = c.Type().LogicalType().Value
		}
		t := typeOf(c.Type().Kind(), logical, zones[c.Name()])
		c.cell, c.plain = newCellMaker(t, logical, r.spellings[c.first], request.KeepSpaces)
		c.plain = c.plain && c.present == 0
		for i := range c.length {
			g.Types[c.first+i] = t
		}
		if strings.HasPrefix(c.name, "__index_level_") { // pandas' index, where it has no name
			g.RowNames = append(g.RowNames, c.name)
		}
	}
	r.singles = r.keys == nil && !slices.ContainsFunc(r.columns, func(c *column) bool { return !c.plain || c.Type().Kind() != parquet.Float })
}

func (r *reader) next() (*cells.Block, error) {
	width := len(r.Table.Header)
	n := min(r.Rows-r.done, format.ChunkRows(width), 1<<14)
	if n == 0 {
		return nil, io.EOF
	}
	b, read := &cells.Block{Rows: n, File: r.Table.Name, FirstLine: r.done + 1}, r.readCells
	if r.singles {
		read = r.readSingles
	}
	if err := read(b, width); err != nil {
		return nil, err
	}
	r.done += n
	b.Compact()
	return b, nil
}

// inShares divides the columns among the threads.
func (r *reader) inShares(read func(columns []*column) error) error {
	all := len(r.columns)
	shares := min(format.UsableThreads(r.threads), all)
	return format.InParallel(shares, shares, func(i int) error { return read(r.columns[i*all/shares : (i+1)*all/shares]) })
}

// readSingles fills a block of float32, from a few columns and rows at a time, which stay in the cache.
func (r *reader) readSingles(b *cells.Block, width int) error {
	const tileColumns, tileRows = 16, 504
	b.Singles = make([]float32, b.Rows*width)
	return r.inShares(func(columns []*column) error {
		var room [tileColumns * tileRows]float32
		for some := range slices.Chunk(columns, tileColumns) {
			for row := 0; row < b.Rows; row += tileRows {
				tile := kernel.View(room[:], len(some), min(tileRows, b.Rows-row))
				for i, c := range some {
					if err := r.guard(c, func() error { return c.readSingles(tile.Row(i)) }); err != nil {
						return err
					}
				}
				kernel.Copy(kernel.View(b.Singles[row*width:], tile.Cols, width).ColRange(some[0].first, some[0].first+len(some)), tile.T())
			}
		}
		return nil
	})
}

// readCells fills a block of any cells. Numbers are read in parallel. Words, which the block keeps in one list, follow in turn.
func (r *reader) readCells(b *cells.Block, width int) error {
	b.Doubles = make([]float64, b.Rows*width)
	err := r.inShares(func(columns []*column) error { return r.readNumbers(b, columns) })
	for i := 0; i < len(r.columns) && err == nil; i++ {
		err = r.guard(r.columns[i], func() error { return r.columns[i].read(b, width) })
	}
	for i, value := range r.keys {
		column := width - len(r.keys) + i
		cell := textCell(b, value, r.spellings[column])
		for row := range b.Rows {
			b.Doubles[row*width+column] = cell
		}
	}
	return err
}

func (r *reader) guard(c *column, read func() error) error {
	if err := format.Guard(read); err != nil {
		return fmt.Errorf("%s, column %s: %w", r.Table.Name, cells.Quote(c.name), err)
	}
	return nil
}

// readNumbers fills some columns of a block for as long as they hold plain numbers.
// It goes a few rows at a time, which stay in the cache.
func (r *reader) readNumbers(b *cells.Block, columns []*column) error {
	const tileRows = 256
	for end := tileRows; end < b.Rows+tileRows; end += tileRows {
		for _, c := range columns {
			if err := r.guard(c, func() error { return c.readNumbers(b.Doubles[c.first:], len(r.Table.Header), min(end, b.Rows)) }); err != nil {
				return err
			}
		}
	}
	return nil
}
