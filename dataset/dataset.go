// Package dataset reads tables and images as their owners saved them, and
// writes results.
//
// It reads delimited text, Parquet, xlsx, npy, npz, IDX and folders of PNG or
// JPEG images, recognised by their content, gzipped or not. [Read] returns a
// whole table; [Open] streams one in chunks. [NewWriter] writes CSV, npy, npz,
// Parquet, xlsx or a PNG sheet.
//
// A path is a file, a folder, "-" for standard input, or a name from [Catalog],
// such as "digits". A colon picks a part: "book.xlsx:Sheet2", "arrays.npz:x" or
// "mnist:test".
package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// Options are the choices that a reader does not make by itself. The zero value works.
type Options struct {
	// Schema is that of the model which will use the data, if there is one. It
	// settles what a few rows cannot show, and how images are read.
	Schema *feature.Schema
	// Labels is a file with one label for each row.
	Labels string
	// Ignore, Label, ID and Type are those of [feature.Options]. The cells of ids,
	// labels and categories keep their spelling, so that 1.10 does not become 1.1;
	// a Schema's do so without being listed. With a Schema, Ignore and Label say
	// where a later file differs from the training table.
	Ignore []string
	Label  string
	ID     []string
	Type   []string
	// KeepSpelling keeps that of every number, for a table that is written out again.
	KeepSpelling bool

	// Skip and SkipFooter pass over so many lines at the start and the end of each
	// file, empty ones included. In a format without lines they count rows.
	Skip, SkipFooter int
	// Transpose reads each column of a file as a row.
	Transpose bool
	// EmptyRows is auto, keep or skip: whether a row of empty cells above a row of
	// data is a row of gaps. Auto keeps it if there is a Schema, so that a model's
	// results line up with the file.
	EmptyRows string

	// Header is auto, yes or no: whether a table's first row names its columns.
	Header string
	// Delimiter is auto, comma, semicolon, tab, space or one character.
	Delimiter string
	// Decimal is auto, point or comma.
	Decimal string
	// Encoding names the text's encoding, such as windows-1252, if it is not
	// UTF-8 and has no byte-order mark.
	Encoding string

	// ImageSize, such as "32" or "64x48" (width first), resizes image files.
	ImageSize string
	// Color is auto, gray or rgb: how many channels image files are read with.
	Color string

	// Stdin is what "-" reads; nil means os.Stdin.
	Stdin io.Reader
	// Threads limits parallel parsing; 0 means every core.
	Threads int

	streaming  bool // answer as rows arrive
	readLabels bool // an empty line is a row, and a lone vector is the part to read
}

// Read reads a whole table.
func Read(path string, options Options) (*feature.Table, error) {
	return ReadAll([]string{path}, options)
}

// ReadAll reads several files with the same columns, in any order, as one table.
func ReadAll(paths []string, options Options) (*feature.Table, error) {
	if err := options.check(paths); err != nil {
		return nil, err
	}
	var all *cells.Grid
	for _, path := range paths {
		g, err := readWhole(path, options)
		if err != nil {
			return nil, err
		}
		if all == nil {
			all = g
		} else if err := appendGrid(all, g); err != nil {
			return nil, err
		}
	}
	if all.Len() == 0 {
		return nil, fmt.Errorf("%s has no rows", all.Source())
	}
	if options.Labels != "" {
		labels, err := readLabels(options)
		if err != nil {
			return nil, err
		}
		if all.SideLabels, err = labels.forRows(all.Len(), all.Source()); err != nil {
			return nil, err
		}
	}
	return opaque.New[feature.Table](*all), nil
}

func readWhole(path string, options Options) (*cells.Grid, error) {
	s, err := open(path, options)
	if err != nil {
		return nil, err
	}
	defer s.close()
	g, budget := s.layout, memoryBudget{}
	for {
		b, err := s.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		g.Append(b)
		if err := cmp.Or(checkCells(g.Name, g.Len(), len(g.Header)), budget.add(g.Name, b)); err != nil {
			return nil, err
		}
	}
	g.DecimalComma, g.Remarks = s.layout.DecimalComma, s.layout.Remarks
	if g.HasNames || options.Schema == nil { // a schema may count on an empty column's position
		dropMargins(&g, s.unnamed)
	}
	return &g, options.markColumns(&g)
}

// dropMargins removes the empty, unnamed columns that spreadsheets leave. In a
// table without names only those at the sides go, so that positions hold.
func dropMargins(g *cells.Grid, unnamed []bool) {
	if unnamed == nil || g.Len() == 0 {
		return
	}
	var kept []int
	for column := range g.Header {
		if !unnamed[column] || !g.IsEmpty(column) {
			kept = append(kept, column)
		}
	}
	if len(kept) == 0 {
		return
	}
	header := pick(g.Header, kept)
	if !g.HasNames {
		kept = sequence(kept[0], kept[len(kept)-1]+1)
		header = cells.Numbered("x", len(kept))
	}
	if len(kept) < len(g.Header) {
		rearrange(g, kept)
		g.Header = header
	}
}

// rearrange keeps the given columns of every block, in the given order.
func rearrange(g *cells.Grid, columns []int) {
	for _, b := range g.Blocks {
		b.Bytes = pickColumns(b.Bytes, len(g.Header), columns)
		b.Singles = pickColumns(b.Singles, len(g.Header), columns)
		b.Doubles = pickColumns(b.Doubles, len(g.Header), columns)
	}
}

func pickColumns[T any](values []T, width int, columns []int) []T {
	if values == nil {
		return nil
	}
	picked, row := values[:0], make([]T, width)
	for from := 0; from < len(values); from += width {
		copy(row, values[from:])
		for _, column := range columns {
			picked = append(picked, row[column])
		}
	}
	return picked
}

func pick[T any](values []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

func sequence(from, to int) []int {
	numbers := make([]int, to-from)
	for i := range numbers {
		numbers[i] = from + i
	}
	return numbers
}

// appendGrid adds the rows of g, whose columns it matches by name where it can.
func appendGrid(all, g *cells.Grid) error {
	if all.HasNames && g.HasNames {
		order, err := matchColumns(all, g)
		if err != nil {
			return err
		}
		if !slices.IsSorted(order) {
			rearrange(g, order)
		}
	} else if len(g.Header) != len(all.Header) {
		return fmt.Errorf("%s has %d columns, but %s has %d", g.Name, len(g.Header), all.Name, len(all.Header))
	}
	if a, b := all.Picture, g.Picture; a != nil && b != nil && (a.Width != b.Width || a.Channels != b.Channels) {
		return fmt.Errorf("the images of %s have another shape than those of %s", g.Name, all.Name)
	}
	if g.HasNames && !all.HasNames {
		all.Header, all.HasNames = g.Header, true
	}
	all.SideLabels = appendSide(all.SideLabels, all.Len(), g.SideLabels, g.Len())
	all.SidePaths = appendSide(all.SidePaths, all.Len(), g.SidePaths, g.Len())
	all.Remarks = append(all.Remarks, g.Remarks...)
	for _, b := range g.Blocks {
		all.Append(b)
	}
	return checkCells(g.Name, all.Len(), len(all.Header))
}

func matchColumns(all, g *cells.Grid) ([]int, error) {
	order := cells.MatchNames(all.Header, g.Header)
	if lacking := slices.Index(order, -1); lacking >= 0 {
		return nil, fmt.Errorf("%s lacks the column %s, which %s has", g.Name, cells.Quote(all.Header[lacking]), all.Name)
	}
	if extra := slices.Index(cells.MatchNames(g.Header, all.Header), -1); extra >= 0 {
		return nil, fmt.Errorf("%s lacks the column %s, which %s has", all.Name, cells.Quote(g.Header[extra]), g.Name)
	}
	return order, nil
}

// appendSide joins two side columns, either of which may be absent.
func appendSide(first []string, firstRows int, second []string, secondRows int) []string {
	if first == nil && second == nil {
		return nil
	}
	joined := make([]string, firstRows+secondRows)
	copy(joined, first)
	copy(joined[firstRows:], second)
	return joined
}
