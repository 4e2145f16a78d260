package network

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/evoae/evoae/internal/kernel"
)

// Centres is the number of centres that one byte chooses among.
const Centres = 256

// A Group is some neighbouring values of a code, which share some bytes.
type Group struct {
	Values int `json:"values"`
	Bytes  int `json:"bytes"`
}

// Codebooks is a residual vector quantiser (Juang and Gray 1982) for each group
// of its input. A group becomes a sum of centres, one for each of its bytes, and
// each centre is the nearest to what those before it have left over.
type Codebooks struct {
	Groups []Group `json:"groups"`
	// Effort is how many evaluations a search for better bytes makes by default.
	Effort int `json:"effort"`
}

func init() { register(Codebooks{}) }

// MaxGroupBytes and MaxEffort bound the work that a model file can ask for.
const (
	MaxGroupBytes = 16
	MaxEffort     = 1_000_000
)

type codebooksOp struct {
	groups []Group
	params []Param
}

func (c Codebooks) bind(n *Network, in []Shape) (Op, Shape, error) {
	if err := checkGroups(c.Groups, in); err != nil {
		return nil, Shape{}, err
	}
	if c.Effort < 0 || c.Effort > MaxEffort {
		return nil, Shape{}, errors.New("the effort of the codebooks is out of range")
	}
	op := &codebooksOp{groups: c.Groups}
	for i, g := range c.Groups {
		// Like biases, centres are added to the output and neither decay nor get pruned.
		op.params = append(op.params, n.reserve(fmt.Sprint("centres.", i), Bias, g.Bytes*Centres, g.Values))
	}
	return op, in[0], nil
}

func checkGroups(groups []Group, in []Shape) error {
	values := 0
	for _, g := range groups {
		if g.Values < 1 || g.Values > maxWidth || g.Bytes < 1 || g.Bytes > MaxGroupBytes {
			return fmt.Errorf("a group of a code needs a value, and 1 to %d bytes", MaxGroupBytes)
		}
		values += g.Values
	}
	if len(in) != 1 || values != in[0].Size() {
		return errors.New("the groups of a code must cover one layer")
	}
	return nil
}

func (o *codebooksOp) Params() []Param { return o.params }

func (o *codebooksOp) books(dst Books, params []float32) Books {
	var b Book
	for i, g := range o.groups {
		b = Book{Group: g, FirstValue: b.FirstValue + b.Values, FirstByte: b.FirstByte + b.Bytes, Centres: o.params[i].Matrix(params)}
		dst = append(dst, b)
	}
	return dst
}

type codebooksRoom struct {
	Quantiser
	books Books
	codes []byte
}

var codebooksRooms = sync.Pool{New: func() any { return new(codebooksRoom) }}

func (o *codebooksOp) Forward(c *Context, params []float32, in []*Tensor, out *Tensor) {
	room := codebooksRooms.Get().(*codebooksRoom)
	defer codebooksRooms.Put(room)
	room.books = o.books(room.books[:0], params)
	size := out.Rows * room.books.Bytes()
	room.codes = slices.Grow(room.codes[:0], size)[:size]
	room.Encode(c.engine, room.codes, in[0].Matrix, room.books)
	room.books.Decode(out.Data, room.codes)
}

// Backward passes the gradient straight through, and leaves the centres as they are.
func (o *codebooksOp) Backward(c *Context, params, grad []float32, in, dIn []*Tensor, dOut *Tensor) {
	for i := 0; i < len(o.params) && grad != nil && !c.accumulate; i++ {
		clear(o.params[i].Of(grad))
	}
	Sum{}.Backward(c, params, grad, in, dIn, dOut)
}

// A Book is one group's place in a code, and its centres.
type Book struct {
	Group
	FirstValue, FirstByte int
	// Centres has [Centres] rows for each byte in turn.
	Centres kernel.Matrix
}

// Stage returns the centres of the group's byte i.
func (b *Book) Stage(i int) kernel.Matrix { return b.Centres.RowRange(i*Centres, (i+1)*Centres) }

// Books are all groups of a code.
type Books []Book

// BooksOf returns a layer's codebooks within params, or nil if it has none.
func BooksOf(layer *Layer, params []float32) Books {
	if op, ok := layer.Op.(*codebooksOp); ok {
		return op.books(nil, params)
	}
	return nil
}

// Bytes returns the number of bytes in a code.
func (all Books) Bytes() int { return all[len(all)-1].FirstByte + all[len(all)-1].Bytes }

// Values returns the number of values that they stand for.
func (all Books) Values() int { return all[len(all)-1].FirstValue + all[len(all)-1].Values }

// Decode sets dst to the values that codes stand for, one code or many.
func (all Books) Decode(dst []float32, codes []byte) {
	size, width := all.Bytes(), all.Values()
	clear(dst)
	for i := range all {
		b := &all[i]
		// Going stage by stage, no sum waits for the one before.
		for stage := range b.Bytes {
			centres := b.Stage(stage).Data
			for row := range len(codes) / size {
				centre := int(codes[row*size+b.FirstByte+stage])
				kernel.Axpy(dst[row*width+b.FirstValue:][:b.Values], 1, centres[centre*b.Values:][:b.Values])
			}
		}
	}
}

// A Quantiser is the memory for choosing bytes. One goroutine uses it at a time.
type Quantiser struct {
	product        kernel.Product
	missed, scores []float32
	halfSquares    [Centres]float32
	least, nearest [quantisedRows]float32
}

// quantisedRows are so few that their scores stay in the cache.
const quantisedRows = 64

// Encode sets codes to the bytes that [Codebooks] chooses for the rows of x.
func (q *Quantiser) Encode(engine *kernel.Engine, codes []byte, x kernel.Matrix, books Books) {
	size := books.Bytes()
	for i := range books {
		// missed is the centres so far less x. The nearest next one has the least missed·c + c·c/2.
		b := &books[i]
		missed := kernel.Reshape(&q.missed, x.Rows, b.Values)
		kernel.Copy(missed, x.ColRange(b.FirstValue, b.FirstValue+b.Values))
		kernel.Combine(missed.Data, -1, missed.Data, 0, missed.Data)
		for stage := range b.Bytes {
			centres := b.Stage(stage)
			for k := range Centres {
				centre := centres.Data[k*b.Values:][:b.Values]
				q.halfSquares[k] = float32(kernel.Dot(centre, centre) / 2)
			}
			for first := 0; first < x.Rows; first += quantisedRows {
				rows := missed.RowRange(first, min(first+quantisedRows, x.Rows))
				scores := kernel.Reshape(&q.scores, Centres, rows.Rows)
				q.product = kernel.Product{C: scores.T(), A: rows, B: centres.T(), Bias: q.halfSquares[:]}
				engine.Multiply(&q.product)
				kernel.ColumnMinima(q.least[:], q.nearest[:], scores)
				for row, nearest := range q.nearest[:rows.Rows] {
					codes[(first+row)*size+b.FirstByte+stage] = byte(nearest)
					kernel.Axpy(rows.Data[row*b.Values:][:b.Values], 1, centres.Data[int(nearest)*b.Values:][:b.Values])
				}
			}
		}
	}
}

// WithCode returns a with one more operation at the end of its encoder, whose
// output becomes the code.
func WithCode(a Architecture, op Operation) Architecture {
	encoder, decoder := a.halves()
	return Architecture{Inputs: a.Inputs, Image: a.Image, Encoder: append(slices.Clip(encoder), Spec{Operation: op}), Decoder: decoder}
}
