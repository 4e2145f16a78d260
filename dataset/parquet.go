package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/evoae/evoae/internal/cells"
)

// A parquetReader reads the flat columns of a file, a page of each at a time.
type parquetReader struct {
	source
	columns []*parquetColumn
	done    int
	threads int
	values  []parquet.Value
}

type parquetColumn struct {
	*parquet.Column
	// groups lists the row groups after that of pages. The library would keep the buffers of all.
	groups []parquet.RowGroup
	pages  parquet.Pages
	cell   cellMaker
	// plain says that no logical type changes what the column's numbers mean.
	plain bool

	// The present page is read through values, or through numbers with left cells to go.
	page    parquet.Page
	values  parquet.ValueReader
	numbers numberPage
	left    int
	// filled counts the column's cells in the present block.
	filled int
}

func openParquet(in *input, options Options) (*source, error) {
	whole, err := in.whole()
	if err != nil {
		return nil, err
	}
	p := &parquetReader{threads: options.Threads}
	p.layout.Name, p.next = in.name, p.nextBlock
	if err := guard(func() error { return p.open(whole, options) }); err != nil {
		return nil, fmt.Errorf("%s cannot be read as Parquet: %w", in.name, err)
	}
	if !options.streaming {
		if err := checkCells(in.name, p.rows, len(p.columns)); err != nil {
			return nil, err
		}
		if err := checkUnpacked(whole.Size(), 4*int64(p.rows)*int64(len(p.columns))); err != nil {
			return nil, in.fail(err)
		}
	}
	return &p.source, checkColumns(in.name, len(p.columns))
}

func (p *parquetReader) open(whole *io.SectionReader, options Options) error {
	if err := checkFooter(whole); err != nil {
		return err
	}
	file, err := parquet.OpenFile(whole, whole.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	for _, group := range file.Metadata().RowGroups {
		if p.rows += int(group.NumRows); group.NumRows < 0 || p.rows < 0 {
			return errors.New("its number of rows is damaged")
		}
	}
	flat, lists := leafColumns(file.Root())
	if len(flat) == 0 {
		return fmt.Errorf("it has no plain column, only the lists %s", cells.QuoteList(lists))
	}
	if err := checkPages(whole, file.Metadata(), flat, options.Threads); err != nil {
		return err
	}
	if len(lists) > 0 {
		p.layout.Remarks = []string{fmt.Sprintf("%s: left out the list columns %s", p.layout.Name, cells.QuoteList(lists))}
	}
	names := make([]string, len(flat))
	for i, column := range flat {
		names[i] = strings.ToValidUTF8(strings.TrimSpace(strings.Join(column.Path(), ".")), "\ufffd")
	}
	p.layout.Header, p.layout.HasNames = uniqueNames(names), true
	// The library forgets logical types that it does not know, such as float16.
	leaves := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e parquetformat.SchemaElement) bool { return !e.Type.Valid })
	for i, spelt := range options.spelt(p.layout.Header, true) {
		c := &parquetColumn{Column: flat[i], groups: file.RowGroups(), cell: logicalCellMaker(flat[i].Type(), leaves[flat[i].Index()].LogicalType.Value)}
		if c.plain = c.cell == nil; c.plain {
			c.cell = plainCellMaker(flat[i].Type().Kind(), spelt)
		}
		p.columns, p.closers = append(p.columns, c), append(p.closers, c)
	}
	return nil
}

// leafColumns returns the columns with one value a row, and the names of the rest.
func leafColumns(group *parquet.Column) (flat []*parquet.Column, lists []string) {
	for _, column := range group.Columns() {
		switch inner, innerLists := leafColumns(column); {
		case column.MaxRepetitionLevel() > 0, len(inner) == 0 && len(innerLists) > 0:
			lists = append(lists, strings.Join(column.Path(), "."))
		case column.Leaf():
			flat = append(flat, column)
		default:
			flat, lists = append(flat, inner...), append(lists, innerLists...)
		}
	}
	return flat, lists
}

func (p *parquetReader) nextBlock() (*cells.Block, error) {
	width := len(p.columns)
	n := min(p.rows-p.done, chunkRows(width), 1<<14)
	if n == 0 {
		return nil, io.EOF
	}
	b := &cells.Block{Rows: n, Doubles: make([]float64, n*width), File: p.layout.Name, FirstLine: p.done + 1}
	if p.values == nil {
		p.values = make([]parquet.Value, min(n, 1024))
	}
	// Numbers are read in parallel. Words, which the block keeps in one list, follow in turn.
	shares := min(usableThreads(p.threads), width)
	err := inParallel(shares, shares, func(i int) error { return p.readNumbers(b, i*width/shares, (i+1)*width/shares) })
	for i := 0; i < width && err == nil; i++ {
		err = p.guard(i, func() error { return p.columns[i].read(b, i, width, p.values) })
	}
	if err != nil {
		return nil, err
	}
	p.done += n
	b.Compact()
	return b, nil
}

func (p *parquetReader) guard(column int, read func() error) error {
	if err := guard(read); err != nil {
		return fmt.Errorf("%s, column %s: %w", p.layout.Name, cells.Quote(p.layout.Header[column]), err)
	}
	return nil
}

// readNumbers fills some columns of a block for as long as they hold plain numbers.
// It goes a few rows at a time, which stay in the cache.
func (p *parquetReader) readNumbers(b *cells.Block, from, to int) error {
	const tileRows = 256
	for end := tileRows; end < b.Rows+tileRows; end += tileRows {
		for i := from; i < to; i++ {
			if err := p.guard(i, func() error { return p.columns[i].readNumbers(b.Doubles[i:], len(p.columns), min(end, b.Rows)) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// readNumbers fills the column up to the row end, or to a page of other values.
func (c *parquetColumn) readNumbers(column []float64, stride, end int) error {
	for c.filled < end && c.values == nil {
		if c.left == 0 {
			if err := c.nextPage(); err != nil {
				return err
			}
			continue
		}
		count := min(c.left, end-c.filled)
		c.numbers.fill(column[c.filled*stride:], stride, count)
		c.filled, c.left = c.filled+count, c.left-count
	}
	return nil
}

// read fills the rest of one column of a block.
func (c *parquetColumn) read(b *cells.Block, column, width int, buffer []parquet.Value) error {
	defer func() { c.filled = 0 }()
	for {
		if err := c.readNumbers(b.Doubles[column:], width, b.Rows); err != nil || c.filled == b.Rows {
			return err
		}
		n, err := c.values.ReadValues(buffer[:min(len(buffer), b.Rows-c.filled)])
		if errors.Is(err, io.EOF) || n == 0 && err == nil {
			c.values = nil
		} else if err != nil {
			return err
		}
		for _, v := range buffer[:n] {
			cell := cells.Empty()
			if !v.IsNull() {
				cell = c.cell(b, v)
			}
			if len(b.Word(cell)) > maxCellBytes {
				return fmt.Errorf("row %d: %w", b.Line(c.filled), errLongCell)
			}
			b.Doubles[c.filled*width+column] = cell
			c.filled++
		}
	}
}

func (c *parquetColumn) nextPage() (err error) {
	if c.page != nil {
		parquet.Release(c.page)
	}
	if c.page, err = c.readPage(); err != nil {
		return err
	}
	if c.numbers = nil; c.plain {
		c.numbers = newNumberPage(c.page, c.MaxDefinitionLevel())
	}
	if c.numbers == nil {
		c.values = c.page.Values()
	} else {
		c.left = int(max(c.page.NumValues(), 0))
	}
	return nil
}

func (c *parquetColumn) readPage() (parquet.Page, error) {
	for {
		if c.pages != nil {
			if page, err := c.pages.ReadPage(); !errors.Is(err, io.EOF) {
				return page, err
			}
		}
		if err := c.Close(); err != nil || len(c.groups) == 0 {
			return nil, cmp.Or(err, errors.New("the file claims more rows than it holds"))
		}
		c.pages, c.groups = c.groups[0].ColumnChunks()[c.Index()].Pages(), c.groups[1:]
	}
}

// Close releases the present row group's buffers.
func (c *parquetColumn) Close() (err error) {
	if c.pages != nil {
		err, c.pages = c.pages.Close(), nil
	}
	return err
}
