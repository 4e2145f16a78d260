// Package array reads the raw values that follow the header of an npy or IDX file.
package array

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// An Array describes raw values.
type Array struct {
	Kind    byte // as NumPy has it: b, i, u, f, or U and S for text
	Size    int  // bytes in one value
	Order   binary.ByteOrder
	Shape   []int
	Fortran bool
}

// Open reads the first axis as rows. Two or three more make an image.
func (a Array) Open(in *format.Input) (*format.Source, error) {
	width, err := a.check(in)
	if err != nil {
		return nil, err
	}
	in.AllowAnyRatio() // the shape tells the caller what is to come
	rows, done, values := a.Shape[0], 0, io.Reader(in)
	if a.Fortran && len(a.Shape) > 1 {
		if values, err = a.inRowOrder(in, width); err != nil {
			return nil, err
		}
	}
	s := &format.Source{Rows: rows, Table: cells.Grid{Name: in.Name, Header: cells.Numbered("x", width), IsArray: true, Picture: a.image()}}
	s.Next = func() (*cells.Block, error) {
		if done == rows {
			return nil, end(in, values)
		}
		n := min(rows-done, max(1, 4*format.ChunkCells/(width*a.Size)))
		b := &cells.Block{Rows: n, File: in.Name, FirstLine: done + 1}
		if err := a.read(b, values, n*width); err != nil {
			return nil, a.cutShort(in, err)
		}
		done += n
		return b, nil
	}
	return s, nil
}

// end reads on, which makes gzip and zip verify their checksums.
func end(in *format.Input, values io.Reader) error {
	_, err := io.ReadFull(values, []byte{0})
	switch {
	case err == nil:
		return errMore(in)
	case errors.Is(err, io.EOF):
		return io.EOF
	}
	return in.Fail(err)
}

func errMore(in *format.Input) error {
	return fmt.Errorf("%s holds more than its header says", in.Name)
}

func (a Array) cutShort(in *format.Input, err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s is cut short: its header claims an array of shape %v, which is more than the file holds", in.Name, a.Shape)
	}
	return in.Fail(err)
}

// check returns the number of values in a row.
func (a Array) check(in *format.Input) (width int, err error) {
	if len(a.Shape) == 0 {
		return 0, fmt.Errorf("%s holds a single value, not rows", in.Name)
	}
	if a.Shape[0] < 0 || slices.ContainsFunc(a.Shape[1:], func(n int) bool { return n < 1 }) {
		return 0, fmt.Errorf("%s holds nothing: its shape is %v", in.Name, a.Shape)
	}
	claimed := float64(a.Size)
	for _, n := range a.Shape {
		claimed *= float64(n)
	}
	if in.Size >= 0 && claimed > float64(in.Size) || claimed > 1<<60 {
		return 0, a.cutShort(in, io.EOF)
	}
	width = 1
	for _, n := range a.Shape[1:] {
		width *= min(n, cells.MaxColumns+1)
		if err := format.CheckColumns(in.Name, width); err != nil {
			return 0, err
		}
	}
	if width*a.Size > format.MaxLineBytes {
		return 0, fmt.Errorf("%s has rows longer than %d bytes, which is the limit", in.Name, format.MaxLineBytes)
	}
	return width, nil
}

func (a Array) image() *cells.Image {
	var im cells.Image
	switch n := a.Shape; {
	case a.Kind == 'U' || a.Kind == 'S':
		return nil
	case len(n) == 3:
		im = cells.Image{Height: n[1], Width: n[2], Channels: 1}
	case len(n) == 4 && n[3] <= 4:
		im = cells.Image{Height: n[1], Width: n[2], Channels: n[3]}
	case len(n) == 4: // channels first: their planes lie one below another
		im = cells.Image{Height: n[1] * n[2], Width: n[3], Channels: 1}
	default:
		return nil
	}
	return &im
}
