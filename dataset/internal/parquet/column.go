package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// A column reads one leaf of the file's schema, a page at a time.
type column struct {
	*parquet.Column
	name string
	// groups lists the row groups after that of pages. The library would keep the buffers of all.
	groups []parquet.RowGroup
	pages  parquet.Pages
	cell   cellMaker
	plain  bool // its pages may be read as numberPages

	// It fills length cells of each row, from first on. That is one, unless it is in a list.
	first, length int
	// present is the least definition level at which the row's list has elements.
	present int

	// The present page is read through values, or through numbers with left cells to go.
	page           parquet.Page
	values         parquet.ValueReader
	numbers        numberPage
	left           int
	buffer, unread []parquet.Value
	// filled counts the column's cells in the present block.
	filled int
}

// readNumbers fills the column up to the row end, or to a page of other values.
func (c *column) readNumbers(dst []float64, stride, end int) error {
	for c.filled < end && c.values == nil && len(c.unread) == 0 {
		if c.left == 0 {
			if err := c.nextPage(); err != nil {
				return err
			}
			continue
		}
		count := min(c.left, end-c.filled)
		c.numbers.fill(dst[c.filled*stride:], stride, count)
		c.filled, c.left = c.filled+count, c.left-count
	}
	return nil
}

// readSingles fills dst from a column of float32, all of whose pages are numberPages.
func (c *column) readSingles(dst []float32) error {
	for len(dst) > 0 {
		if count := min(c.left, len(dst)); count > 0 {
			c.numbers.fillSingles(dst[:count])
			dst, c.left = dst[count:], c.left-count
		} else if err := c.nextPage(); err != nil {
			return err
		}
	}
	return nil
}

// read fills the rest of the column's cells in a block.
func (c *column) read(b *cells.Block, width int) error {
	defer func() { c.filled = 0 }()
	for c.filled < b.Rows*c.length {
		if len(c.unread) == 0 {
			if err := c.readMore(b, width); err != nil {
				return err
			}
			continue
		}
		v := c.unread[0]
		c.unread = c.unread[1:]
		cell, count := cells.Empty(), 1
		if !v.IsNull() {
			cell = c.cell(b, v)
		} else if v.DefinitionLevel() < c.present {
			count = c.length
		}
		if len(b.Word(cell)) > format.MaxCellBytes {
			return fmt.Errorf("row %d: %w", b.Line(c.filled/c.length), format.ErrLongCell)
		}
		for range count {
			b.Doubles[c.filled/c.length*width+c.first+c.filled%c.length] = cell
			c.filled++
		}
	}
	return nil
}

// readMore fills cells from pages of numbers, or else reads some values.
func (c *column) readMore(b *cells.Block, width int) error {
	if c.values == nil {
		return c.readNumbers(b.Doubles[c.first:], width, b.Rows*c.length)
	}
	if c.buffer == nil {
		c.buffer = make([]parquet.Value, min(b.Rows*c.length, 256))
	}
	n, err := c.values.ReadValues(c.buffer)
	if c.unread = c.buffer[:n]; errors.Is(err, io.EOF) || n == 0 && err == nil {
		c.values, err = nil, nil
	}
	return err
}

// listLength returns the number of elements in each of the column's lists that
// has any, or 0 if they differ. It reads a copy of the column.
func (c column) listLength() (length int, err error) {
	defer func() { _ = c.Close() }()
	count, equal := 0, true
	endRow := func() {
		length = cmp.Or(length, count)
		equal, count = equal && (count == 0 || count == length), 0
	}
	for equal {
		page, err := c.readPage()
		if errors.Is(err, errFewerRows) {
			break
		} else if err != nil {
			return 0, err
		}
		definitions := page.DefinitionLevels()
		for i, repetition := range page.RepetitionLevels() {
			if repetition == 0 {
				endRow()
			}
			if int(definitions[i]) >= c.present {
				count++
			}
		}
		parquet.Release(page)
	}
	if endRow(); !equal {
		return 0, nil
	}
	return length, nil
}

var errFewerRows = errors.New("the file claims more rows than it holds")

func (c *column) nextPage() (err error) {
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

func (c *column) readPage() (parquet.Page, error) {
	for {
		if c.pages != nil {
			if page, err := c.pages.ReadPage(); !errors.Is(err, io.EOF) {
				return page, err
			}
		}
		if err := c.Close(); err != nil || len(c.groups) == 0 {
			return nil, cmp.Or(err, errFewerRows)
		}
		c.pages, c.groups = c.groups[0].ColumnChunks()[c.Index()].Pages(), c.groups[1:]
	}
}

// Close releases the present row group's buffers.
func (c *column) Close() (err error) {
	if c.pages != nil {
		err, c.pages = c.pages.Close(), nil
	}
	return err
}
