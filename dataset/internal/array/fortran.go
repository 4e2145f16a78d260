package array

import (
	"io"

	"github.com/evoae/evoae/dataset/internal/format"
)

// A rowReader gives the values of a Fortran-order array in C order. It gathers a
// batch of rows at a time, from one run of each column.
type rowReader struct {
	values     io.ReaderAt
	size, rows int
	starts     []int // of each column, in C order, counted in values
	done       int   // rows gathered
	batch, run []byte
	unread     []byte
}

func (a Array) inRowOrder(in *format.Input, width int) (io.Reader, error) {
	values, err := in.Rest()
	if err != nil {
		return nil, err
	}
	if want := int64(a.Shape[0]) * int64(width*a.Size); values.Size() < want {
		return nil, a.cutShort(in, io.EOF)
	} else if values.Size() > want {
		return nil, errMore(in)
	}
	r := &rowReader{values: values, size: a.Size, rows: a.Shape[0], starts: []int{0}}
	stride := r.rows
	for _, n := range a.Shape[1:] {
		var finer []int
		for _, start := range r.starts {
			for i := range n {
				finer = append(finer, start+i*stride)
			}
		}
		r.starts, stride = finer, stride*n
	}
	return r, nil
}

func (r *rowReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if err := r.gather(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *rowReader) gather() error {
	rowBytes := len(r.starts) * r.size
	rows := min(r.rows-r.done, format.MaxLineBytes/rowBytes, format.BufferBytes/r.size+1)
	if rows == 0 {
		return io.EOF
	}
	if r.batch == nil {
		r.batch, r.run = make([]byte, rows*rowBytes), make([]byte, rows*r.size)
	}
	for column, start := range r.starts {
		if _, err := r.values.ReadAt(r.run[:rows*r.size], int64(start+r.done)*int64(r.size)); err != nil {
			return err
		}
		for row := range rows {
			copy(r.batch[row*rowBytes+column*r.size:][:r.size], r.run[row*r.size:])
		}
	}
	r.done, r.unread = r.done+rows, r.batch[:rows*rowBytes]
	return nil
}
