// Package dataset reads tables and images as their owners saved them, and
// writes results.
//
// It reads delimited text, JSON Lines, Parquet, xlsx, npy, npz, IDX and folders of
// Parquet files or of images, recognised by their content, gzipped or not. [Read] returns a
// whole table; [Open] streams one in chunks. [NewWriter] writes CSV, JSON Lines,
// npy, npz, Parquet, xlsx or a PNG sheet, and [NewFolderWriter] a folder of images.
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

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// Read reads a whole table.
func Read(path string, options Options) (*feature.Table, error) {
	return ReadAll([]string{path}, options)
}

// ReadAll reads several files with the same columns, in any order, as one table.
func ReadAll(paths []string, options Options) (*feature.Table, error) {
	p, err := newPlan(paths, options)
	if err != nil {
		return nil, err
	}
	var all *cells.Grid
	for _, path := range p.paths {
		g, err := p.readWhole(path)
		if err == nil {
			err = cmp.Or(options.checkImage(g, p.request.Image), options.markColumns(g))
		}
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
	all.Remarks = append(p.notes, all.Remarks...)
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

// A plan is the files of one table, and how to read them.
type plan struct {
	paths, notes []string
	stdin        io.Reader
	request      format.Request
	held         int64 // bytes of the rows read whole so far
}

func newPlan(paths []string, options Options) (p *plan, err error) {
	if len(paths) == 0 {
		return nil, errors.New("no data given")
	}
	if stdin := slices.Index(paths, "-"); stdin >= 0 && (options.Labels == "-" || slices.Contains(paths[stdin+1:], "-")) {
		return nil, errors.New("standard input can be read only once")
	}
	p = &plan{stdin: options.Stdin}
	if p.request, err = options.request(); err == nil {
		p.paths, p.notes, err = withParts(paths, &p.request)
	}
	return p, err
}

func (p *plan) readWhole(path string) (*cells.Grid, error) {
	request := p.request
	request.Streaming = false
	s, err := open(path, p.stdin, request)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	g := s.Table
	for before := p.held; ; {
		b, err := s.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		g.Append(b)
		p.held += b.Size()
		if err := p.checkSize(&g, max(s.Rows, g.Len()), before); err != nil {
			return nil, err
		}
	}
	g.DecimalComma, g.Remarks = s.Table.DecimalComma, s.Table.Remarks
	written := s.Written
	if g.HasNames || request.Schema == nil || request.Transposed { // a schema may count on an empty column's position
		written = dropMargins(&g, written)
	}
	if request.Transposed && g.Len() > 0 {
		return transpose(&g, written, request)
	}
	return &g, nil
}

// checkSize refuses a file as soon as its first rows show that all of them cannot be held.
// Before is what the files before it hold.
func (p *plan) checkSize(g *cells.Grid, rows int, before int64) error {
	const small, slack = 32 << 20, 1.25 // for the collector
	if err := format.CheckCells(g.Name, rows, len(g.Header)); err != nil || g.Len() == 0 {
		return err
	}
	if all := before + int64(float64(p.held-before)*float64(rows)/float64(g.Len())); all > small {
		return format.CheckMemory(g.Name, int64(slack*float64(all)))
	}
	return nil
}
