package network

import (
	"errors"

	"github.com/evoae/evoae/internal/kernel"
)

// Bins follows its input with Count ramps for each value, which rise from 0 to 1
// between two edges: the piecewise linear encoding of Gorishniy, Rubachev and
// Babenko (2022). The ramps are placed with [SetBin], and are not trained.
type Bins struct {
	Count int `json:"count"`
}

func init() { register(Bins{}) }

// binsOp has a slope and an offset for each ramp, a row of values for each bin.
type binsOp struct{ slopes, offsets Param }

func (b Bins) bind(n *Network, in []Shape) (Op, Shape, error) {
	if len(in) != 1 || b.Count < 1 || b.Count > maxDepth {
		return nil, Shape{}, errors.New("bins need one layer to read, and a small count")
	}
	ramps, out := b.Count*in[0].Size(), vector((b.Count+1)*in[0].Size())
	return &binsOp{n.reserve("slopes", Bias, ramps), n.reserve("offsets", Bias, ramps)}, out, out.check()
}

// SetBin makes one ramp of a layer of Bins rise between two values of a feature.
func SetBin(layer *Layer, params []float32, bin, feature int, from, to float32) {
	op := layer.Op.(*binsOp)
	i := bin*(layer.Width()-op.slopes.Len) + feature
	op.slopes.Of(params)[i], op.offsets.Of(params)[i] = 1/(to-from), -from/(to-from)
}

func (b *binsOp) Params() []Param { return []Param{b.slopes, b.offsets} }

func (b *binsOp) Forward(_ *Context, params []float32, in []*Tensor, out *Tensor) {
	width := in[0].Cols
	for i := range out.Rows {
		row := out.Row(i)
		for filled := copy(row, in[0].Row(i)); filled < len(row); {
			filled += copy(row[filled:], row[:filled])
		}
		kernel.MulAdd(row[width:], b.offsets.Of(params), 1, b.slopes.Of(params), row[width:])
		kernel.Clamp(row[width:], 0, 1)
	}
}

func (b *binsOp) Backward(c *Context, params, grad []float32, in, dIn []*Tensor, dOut *Tensor) {
	if grad != nil && !c.accumulate {
		clear(b.slopes.Of(grad))
		clear(b.offsets.Of(grad))
	}
	if dIn[0] == nil {
		return
	}
	if !dIn[0].accumulates() {
		clear(dIn[0].Data)
	}
	for i := range dOut.Rows {
		x, dx, delta := in[0].Row(i), dIn[0].Row(i), dOut.Row(i)
		kernel.Axpy(dx, 1, delta[:len(x)])
		for k, slope := range b.slopes.Of(params) {
			if ramp := slope*x[k%len(x)] + b.offsets.Of(params)[k]; 0 < ramp && ramp < 1 {
				dx[k%len(x)] += slope * delta[len(x)+k]
			}
		}
	}
}
