package dataset

import (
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
	values  []parquet.Value
}

type parquetColumn struct {
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	cell   cellMaker
}

func openParquet(in *input, options Options) (*source, error) {
	whole, err := in.whole()
	if err != nil {
		return nil, err
	}
	p := &parquetReader{}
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
	if err := checkPages(whole, file.Metadata()); err != nil {
		return err
	}
	flat, lists := leafColumns(file.Root())
	if len(flat) == 0 {
		return fmt.Errorf("it has no plain column, only the lists %s", cells.QuoteList(lists))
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
		c := &parquetColumn{pages: flat[i].Pages(), cell: newCellMaker(flat[i].Type(), leaves[flat[i].Index()].LogicalType.Value, spelt)}
		p.columns, p.closers = append(p.columns, c), append(p.closers, c.pages)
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
	for i, column := range p.columns {
		if err := guard(func() error { return column.read(b, i, width, p.values) }); err != nil {
			return nil, fmt.Errorf("%s, column %s: %w", p.layout.Name, cells.Quote(p.layout.Header[i]), err)
		}
	}
	p.done += n
	b.Compact()
	return b, nil
}

// read fills one column of a block.
func (c *parquetColumn) read(b *cells.Block, column, width int, buffer []parquet.Value) error {
	for row := 0; row < b.Rows; {
		if c.values == nil {
			if err := c.nextPage(); err != nil {
				return err
			}
		}
		n, err := c.values.ReadValues(buffer[:min(len(buffer), b.Rows-row)])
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
			if len(b.Word(cell)) > MaxCellBytes {
				return fmt.Errorf("row %d: %w", b.Line(row), errLongCell)
			}
			b.Doubles[row*width+column] = cell
			row++
		}
	}
	return nil
}

func (c *parquetColumn) nextPage() (err error) {
	if c.page != nil {
		parquet.Release(c.page)
	}
	if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
		return errors.New("the file claims more rows than it holds")
	} else if err != nil {
		return err
	}
	c.values = c.page.Values()
	return nil
}
