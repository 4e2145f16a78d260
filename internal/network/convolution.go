package network

import (
	"errors"

	"github.com/evoae/evoae/internal/kernel"
)

// Convolution multiplies each Size × Size patch of an image by one matrix, and
// adds a bias. It gives a pixel for every Stride-th one down and across, rounded
// up. The image has zeros around it: (Size − Stride)/2 at the top and the left.
type Convolution struct {
	Filters int `json:"filters"`
	Size    int `json:"size"`
	Stride  int `json:"stride"`
}

func init() { register(Convolution{}) }

type convolutionOp struct {
	window kernel.Window
	params []Param
	// both spans the weights and the bias.
	both Span
}

// Window returns the convolution's course over an image.
func (c Convolution) Window(in Shape) kernel.Window {
	return kernel.Window{Height: in.Height, Width: in.Width, Channels: in.Channels, Size: c.Size, Stride: c.Stride}
}

func (c Convolution) bind(n *Network, in []Shape) (Op, Shape, error) {
	const largestSize = 64
	if len(in) != 1 || c.Stride < 1 || c.Size < c.Stride || c.Size > largestSize {
		return nil, Shape{}, errors.New("a convolution reads one layer, with a stride from 1 to its size, which is at most 64")
	}
	op, out := &convolutionOp{window: c.Window(in[0])}, Shape{Channels: c.Filters}
	out.Height, out.Width = op.window.Stops()
	if err := errors.Join(out.check(), vector(op.window.Values()).check()); err != nil {
		return nil, out, err
	}
	weight := n.reserve("weight", Weight, op.window.Values(), c.Filters)
	weight.Affine = true
	op.params, op.both = []Param{weight, n.reserve("bias", Bias, c.Filters)}, Span{weight.Start, weight.Len + c.Filters}
	n.Work += (out.Height*out.Width - 1) * weight.Len
	return op, out, nil
}

func (o *convolutionOp) Params() []Param { return o.params }

// Operand returns a sample of the patches, which costs little beside a step.
func (o *convolutionOp) Operand(c *Context, in []*Tensor, _ int) kernel.Matrix {
	// Steps of a large prime reach every image and place.
	const enough, prime = 256, 1_000_003
	down, across := o.window.Stops()
	stops := in[0].Rows * down * across
	count := min(stops, enough)
	patches := kernel.View(kernel.Resize(&c.room, count*o.window.Values()), count, o.window.Values())
	for i := range count {
		o.window.Patch(patches.Row(i), in[0].Data, i*prime%stops)
	}
	return patches
}

func (o *convolutionOp) Forward(c *Context, params []float32, in []*Tensor, out *Tensor) {
	c.convolver.Forward(o.window, out.Data, in[0].Data, o.both.Of(params), c.filters)
}

func (o *convolutionOp) Backward(c *Context, params, grad []float32, in, dIn []*Tensor, dOut *Tensor) {
	if grad != nil {
		c.convolver.WeightGradient(o.window, o.both.Of(grad), in[0].Data, dOut.Data, c.accumulate)
	}
	if dx := dIn[0]; dx != nil {
		c.convolver.InputGradient(o.window, dx.Data, dOut.Data, o.both.Of(params), dx.accumulates())
	}
}
