package npz

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/npy"
	"github.com/evoae/evoae/internal/cells"
)

// isSparse recognises what scipy.sparse.save_npz writes.
func (a archive) isSparse() bool {
	return a.files["format"] != nil && a.files["shape"] != nil && a.files["data"] != nil
}

// A vector is the values of an array of any shape, in C order.
type vector struct {
	cells.Grid
	shape []int
}

func (v *vector) at(i int) float64 {
	b, cell := v.Cell(i, 0)
	if number, ok := cells.ParseNumber(b.Word(cell)); ok {
		return number
	}
	return cell
}

func (v *vector) index(i int) int { return int(v.at(i)) }

// A sparse holds the arrays of one matrix. After a failure its vectors are empty.
type sparse struct {
	archive
	rows, columns int
	bytes         int64
	failure       error
}

func (s *sparse) read(name string) *vector {
	v := &vector{Grid: cells.Grid{Header: []string{name}}}
	if s.failure == nil {
		s.failure = s.readInto(v, name)
	}
	return v
}

func (s *sparse) readInto(v *vector, name string) error {
	if s.files[name] == nil {
		return fmt.Errorf("%s is a sparse matrix without its array %s", s.in.Name, cells.Quote(name))
	}
	in, err := s.in.Member(s.files[name], name)
	if err != nil {
		return err
	}
	header, err := npy.ReadHeader(in)
	if err != nil {
		return err
	}
	count := 1.0
	for _, n := range header.Shape {
		count *= float64(n)
	}
	const bytesPerValue = 16 // as read, and as sorted by row
	s.bytes += bytesPerValue * int64(min(count, 1<<50))
	if err := format.CheckMemory(s.in.Name, s.bytes); err != nil {
		return err
	}
	if v.shape = header.Shape; !header.Fortran || len(v.shape) < 2 {
		header.Shape = []int{int(count)}
	}
	source, err := header.Open(in)
	for err == nil {
		var b *cells.Block
		if b, err = source.Next(); err == nil {
			b.Rows *= len(source.Table.Header)
			v.Append(b)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// entries returns a function that visits every stored value, by its index in data.
func (s *sparse) entries(kind string, data *vector) func(visit func(row, column, i int)) {
	switch kind {
	case "coo":
		return s.coordinates(data)
	case "dia":
		offsets := s.read("offsets")
		return func(visit func(row, column, i int)) {
			for i := range data.Len() {
				column := i % data.shape[1]
				if row := column - offsets.index(i/data.shape[1]); row >= 0 && row < s.rows && column < s.columns {
					visit(row, column, i)
				}
			}
		}
	case "csr", "csc", "bsr":
		return s.compressed(kind, data)
	}
	s.failure = errors.Join(s.failure, fmt.Errorf("%s is a sparse matrix of the unknown format %s; save it as csr", s.in.Name, cells.Quote(kind)))
	return nil
}

func (s *sparse) coordinates(data *vector) func(visit func(row, column, i int)) {
	var rows, columns *vector
	offset := 0
	if s.files["coords"] != nil {
		rows, offset = s.read("coords"), data.Len()
		columns = rows
	} else {
		rows, columns = s.read("row"), s.read("col")
	}
	return func(visit func(row, column, i int)) {
		for i := range data.Len() {
			visit(rows.index(i), columns.index(offset+i), i)
		}
	}
}

// compressed reads csr, csc and bsr, whose entries are blocks.
func (s *sparse) compressed(kind string, data *vector) func(visit func(row, column, i int)) {
	starts, indices := s.read("indptr"), s.read("indices")
	return func(visit func(row, column, i int)) {
		height, width := 1, 1
		if kind == "bsr" {
			height, width = data.shape[1], data.shape[2]
		}
		for major, entry := 0, 0; major < starts.Len()-1; major++ {
			for end := starts.index(major + 1); entry < end; entry++ {
				row, column := major, indices.index(entry)
				if kind == "csc" {
					row, column = column, row
				}
				for i := range height * width {
					visit(row*height+i/width, column*width+i%width, entry*height*width+i)
				}
			}
		}
	}
}

func (a archive) openSparse() (*format.Source, error) {
	s := &sparse{archive: a}
	kind, shape, data := s.read("format"), s.read("shape"), s.read("data")
	if s.failure != nil {
		return nil, s.failure
	}
	if kind.Len() != 1 || shape.Len() != 2 || !(shape.at(0) >= 0 && shape.at(0) <= math.MaxInt32 && shape.at(1) >= 1) {
		return nil, fmt.Errorf("%s is a sparse array that does not have rows and columns", a.in.Name)
	}
	s.rows, s.columns = shape.index(0), int(min(shape.at(1), cells.MaxColumns+1))
	entries := s.entries(kind.Text(0, 0), data)
	if err := cmp.Or(s.failure, format.CheckColumns(a.in.Name, s.columns), format.CheckMemory(a.in.Name, s.bytes+8*int64(s.rows))); err != nil {
		return nil, err
	}
	m := &matrix{name: a.in.Name, width: s.columns, ends: make([]int, s.rows+1), single: len(data.Blocks) > 0 && data.Blocks[0].Singles != nil}
	if err := format.Guard(func() error { return m.fill(entries, data) }); err != nil {
		return nil, a.in.Fail(err)
	}
	return &format.Source{Rows: s.rows, Next: m.next, Table: cells.Grid{Name: m.name, Header: cells.Numbered("x", m.width), IsArray: true}}, nil
}

// A matrix is stored values sorted by row. It yields dense rows.
type matrix struct {
	name    string
	width   int
	single  bool
	ends    []int // of each row's values, and one spare
	columns []int32
	values  []float64
	done    int // rows
	taken   int // values
}

// fill sorts the entries by counting.
func (m *matrix) fill(entries func(func(row, column, i int)), data *vector) error {
	rows, inside := len(m.ends)-1, true
	entries(func(row, column, _ int) {
		if inside = inside && row >= 0 && row < rows && column >= 0 && column < m.width; inside {
			m.ends[row+1]++
		}
	})
	if !inside {
		return errors.New("the sparse matrix has an entry outside its shape")
	}
	for row := range rows {
		m.ends[row+1] += m.ends[row]
	}
	if m.ends[rows] > data.Len() {
		return errors.New("the sparse matrix has more entries than values")
	}
	m.columns, m.values = make([]int32, m.ends[rows]), make([]float64, m.ends[rows])
	entries(func(row, column, i int) {
		m.columns[m.ends[row]], m.values[m.ends[row]] = int32(column), data.at(i)
		m.ends[row]++
	})
	return nil
}

func (m *matrix) next() (*cells.Block, error) {
	b := &cells.Block{Rows: min(len(m.ends)-1-m.done, format.ChunkRows(m.width)), File: m.name, FirstLine: m.done + 1}
	switch {
	case b.Rows == 0:
		return nil, io.EOF
	case m.single:
		b.Singles = denseRows[float32](m, b.Rows)
	default:
		b.Doubles = denseRows[float64](m, b.Rows)
		b.Compact()
	}
	return b, nil
}

// denseRows returns the next rows. Entries at one place add up, as in SciPy.
func denseRows[T float32 | float64](m *matrix, rows int) []T {
	dense := make([]T, rows*m.width)
	for row := range rows {
		for ; m.taken < m.ends[m.done]; m.taken++ {
			dense[row*m.width+int(m.columns[m.taken])] += T(m.values[m.taken])
		}
		m.done++
	}
	return dense
}
