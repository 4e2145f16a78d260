package network

import "github.com/evoae/evoae/internal/kernel"

// An Operation holds the settings of one kind of layer, as a model file stores them.
type Operation interface {
	// bind checks the settings against the shapes that the layer reads, reserves
	// its parameters in n, and returns it with the shape that it gives.
	bind(n *Network, in []Shape) (Op, Shape, error)
}

// An Op is an Operation at its place in a network. It holds no values, so any
// number of goroutines may run it, each with its own Context.
type Op interface {
	Params() []Param
	// Forward sets out, before the layer's activation.
	Forward(c *Context, params []float32, in []*Tensor, out *Tensor)
	// Backward follows Forward. Given the gradient dOut for out, it finds the
	// layer's part of grad unless that is nil, and hands on to each dIn that is not nil.
	Backward(c *Context, params, grad []float32, in, dIn []*Tensor, dOut *Tensor)
}

// A Multiplier is an Op whose weights multiply rows of values.
type Multiplier interface {
	// Operand returns, after Forward, the rows that parameter i multiplied.
	Operand(c *Context, in []*Tensor, i int) kernel.Matrix
}

// A Role says how training treats a parameter.
type Role int

// The roles. Weights decay and may be pruned; a Bypass is a weight on a linear
// path around other layers.
const (
	Weight Role = iota
	Bias
	Bypass
)

// Span is a range of the parameter vector.
type Span struct{ Start, Len int }

// Of returns the span's part of params.
func (s Span) Of(params []float32) []float32 { return params[s.Start : s.Start+s.Len] }

// Cut returns the span in pieces of at most a length.
func (s Span) Cut(longest int) (pieces []Span) {
	for at := 0; at < s.Len; at += longest {
		pieces = append(pieces, Span{s.Start + at, min(longest, s.Len-at)})
	}
	return pieces
}

// A Param is a named part of the parameter vector: a bias, or a row-major
// matrix of inputs × outputs.
type Param struct {
	Span
	Name  string // within its layer
	Shape []int
	Role  Role
	// Affine says that the layer's bias is stored as one more row of this matrix.
	Affine bool
	// Borrowed says that the span belongs to another layer, and holds the transpose.
	Borrowed bool
}

// Matrix returns the weights within params as a matrix of the Param's Shape.
func (p *Param) Matrix(params []float32) kernel.Matrix {
	var m kernel.Matrix
	p.view(&m, params)
	return m
}

// view is Matrix without the copy, which would show in a small network's time.
func (p *Param) view(m *kernel.Matrix, params []float32) {
	m.Data, m.Rows, m.Cols, m.RowStride, m.ColStride = p.Of(params), p.Shape[0], p.Shape[1], p.Shape[1], 1
	if p.Borrowed {
		m.RowStride, m.ColStride = 1, m.Rows
	}
}

// A Tensor holds a layer's values, or their gradient, with a matrix row for each row of data.
type Tensor struct {
	kernel.Matrix
	// sparse, if not nil, lists the non-zeros.
	sparse *nonZeros
	// started says that a gradient holds a first term, to which later ones add.
	started bool
}

// accumulates reports whether the caller must add to a gradient instead of setting it.
func (t *Tensor) accumulates() bool {
	was := t.started
	t.started = true
	return was
}

// A Context is one layer's working memory on one goroutine.
type Context struct {
	engine *kernel.Engine
	// accumulate says that Backward adds to grad instead of setting it.
	accumulate bool
	// pruned, if not nil, holds the layer's main weights, which are mostly zero.
	pruned *kernel.Pruned
	// packed, if not nil, holds them laid out for many products.
	packed *kernel.Packed
	// filters, if not nil, keeps a convolution's weights, which never change.
	filters *kernel.Filters
	product kernel.Product
	// The layers of a workspace share these two.
	convolver *kernel.Convolver
	sweep     *sweep
	room      []float32
}

// NewContext returns one for a caller that runs an Op itself. packed may be nil.
func NewContext(engine *kernel.Engine, packed *kernel.Packed) *Context {
	return &Context{engine: engine, packed: packed, convolver: kernel.NewConvolver(engine), sweep: newSweep(engine.Pool())}
}

// multiply keeps p off the heap.
func (c *Context) multiply(p kernel.Product) {
	c.product = p
	c.engine.Multiply(&c.product)
}

// biasGradient sums the rows of delta into grad.
func (c *Context) biasGradient(grad []float32, delta kernel.Matrix) {
	c.multiply(kernel.Product{C: kernel.View(grad, 1, delta.Cols), A: kernel.Ones(delta.Rows), B: delta, Accumulate: c.accumulate})
}

// A mover is a linear Op without parameters, which works row by row.
type mover interface {
	// move sets out from in or, if back is true, the gradient for in from that for out.
	move(out, in []float32, back bool)
}

// moveBack is a mover's Backward.
func (c *Context) moveBack(op mover, dIn, dOut *Tensor) {
	switch {
	case dIn == nil:
	case dIn.accumulates():
		c.sweep.move(op, dOut.Matrix, kernel.View(kernel.Resize(&c.room, len(dIn.Data)), dIn.Rows, dIn.Cols), true)
		c.sweep.add(dIn.Data, dIn.Data, c.room)
	default:
		c.sweep.move(op, dOut.Matrix, dIn.Matrix, true)
	}
}
