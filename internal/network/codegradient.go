package network

import "github.com/evoae/evoae/internal/kernel"

// A CodeGradient finds how a decoder's squared error changes with the code. A
// row's result does not depend on the other rows. One goroutine uses it at a time.
type CodeGradient struct {
	pass    *Pass
	outputs []float32
}

// NewCodeGradient returns one for a network whose decoder has layers, and reads nothing before the code.
func NewCodeGradient(net *Network, engine *kernel.Engine) *CodeGradient {
	p := NewPass(net, engine)
	p.route, p.objective = net.Route(net.CodeLayer, net.OutputLayer), Objective{Loss: MSE, Scale: 1}
	return &CodeGradient{pass: p}
}

// At returns the gradient of each row's squared error at its code, and what the
// codes decode to. Both last until the next call.
func (c *CodeGradient) At(params []float32, codes, rows kernel.Matrix) (gradient, outputs kernel.Matrix) {
	p := c.pass
	p.shape(codes.Rows, false)
	copy(p.at(p.net.CodeLayer).Data, codes.Data)
	for _, i := range p.route[:len(p.route)-1] {
		p.advance(i, params)
	}
	z, activation := p.forward(p.net.OutputLayer, params), p.net.Output().Activation
	activation.Apply(kernel.Resize(&c.outputs, len(z)), z)
	MSE.SumAndDelta(activation, z, rows.Data, 1)
	own := &p.gradients[p.net.CodeLayer]
	own.delta = Tensor{Matrix: kernel.View(kernel.Resize(&own.room, len(codes.Data)), codes.Rows, codes.Cols)}
	p.Backward(params, nil, false)
	return own.delta.Matrix, kernel.View(c.outputs, rows.Rows, rows.Cols)
}
