package main

import "fmt"

// activation gives a function's value, and a gradient times its slope. at is
// the function's output, or for SiLU the slope itself.
type activation struct {
	name  string
	value func(z *value) *value
	chain func(gradient, at *value) *value
}

var activations = []activation{
	{"Linear", func(z *value) *value { return z }, func(g, _ *value) *value { return g }},
	{"Sigmoid", sigmoid, func(g, y *value) *value { return g.mul(y.from(1).mul(y)) }},
	{
		"Tanh",
		func(z *value) *value { return ratio(logistic(limited(z, sigmoidLimit/2), 2)).mulAdd(2, -1) },
		func(g, y *value) *value { return g.mul(y.mul(y).from(1)) },
	},
	{"ReLU", func(z *value) *value { return z.max(0) }, func(g, y *value) *value { return g.and(y.positive()) }},
	{"SiLU", func(z *value) *value { return sigmoid(z).mul(z) }, func(g, slope *value) *value { return g.mul(slope) }},
	{"Step", func(z *value) *value { return z.positive().and(1) }, func(g, _ *value) *value { return g.and(0) }},
	{"Clip", func(z *value) *value { return z.max(0).min(1) }, func(g, y *value) *value { return g.and(y.positive()).and(y.below(1)) }},
}

func siluSlope(z, sigmoid *value) *value { return sigmoid.from(1).mulAdd(z, 1).mul(sigmoid) }

func siluAndSlope(f *formula) {
	y, inputs := f.slice("y"), f.slice("z")
	z := inputs.load()
	s := sigmoid(z)
	y.store(s.mul(z))
	inputs.store(siluSlope(z, s))
}

func networkFormulas() []*formula {
	all := []*formula{define("siluAndSlope", siluAndSlope)}
	for _, a := range activations {
		all = append(all,
			define("activate["+a.name+"]", func(f *formula) { f.slice("y").store(a.value(f.slice("z").load())) }),
			define("backward["+a.name+"]", func(f *formula) {
				delta, at := f.slice("delta"), f.slice("at")
				delta.store(a.chain(delta.load(), at.load()))
			}))
		all = append(all, outputFormulas(a, "MSE", squaredError)...)
		all = append(all, outputFormulas(a, "MAE", absoluteError)...)
		if a.name == "Sigmoid" {
			all = append(all, outputFormulas(a, "BCE", crossEntropy)...)
		}
	}
	return all
}

// A loss returns each value's error, and a function that goes on to its gradient for z.
type loss func(a activation, z *value, target slice) (each *value, gradient func() *value)

func outputFormulas(a activation, name string, l loss) []*formula {
	return []*formula{
		define(fmt.Sprintf("outputError[%s][%s]", a.name, name), func(f *formula) {
			each, _ := l(a, f.slice("z").load(), f.slice("target"))
			f.sum(each)
		}),
		define(fmt.Sprintf("outputDelta[%s][%s]", a.name, name), func(f *formula) {
			z := f.slice("z")
			each, gradient := l(a, z.load(), f.slice("target"))
			f.sum(each)
			z.store(gradient().mul(f.float("scale")))
		}),
		define(fmt.Sprintf("outputChange[%s][%s]", a.name, name), func(f *formula) {
			z, target, step := f.slice("z"), f.slice("target"), f.float("step")
			above, _ := l(a, z.load().add(step), target)
			below, _ := l(a, z.load().sub(step), target)
			z.store(above.sub(below).mul(f.float("scale")))
		}),
	}
}

// miss also returns a function that multiplies a gradient by the activation's slope.
func (a activation) miss(z *value, target slice) (miss *value, chain func(gradient *value) *value) {
	y := a.value(z)
	return y.sub(target.load()), func(gradient *value) *value {
		if a.name == "SiLU" {
			return a.chain(gradient, siluSlope(z, sigmoid(z)))
		}
		return a.chain(gradient, y)
	}
}

func squaredError(a activation, z *value, target slice) (*value, func() *value) {
	miss, chain := a.miss(z, target)
	return miss.mul(miss), func() *value { return chain(miss.add(miss)) }
}

func absoluteError(a activation, z *value, target slice) (*value, func() *value) {
	miss, chain := a.miss(z, target)
	return miss.abs(), func() *value { return chain(miss.positive().and(1).sub(miss.below(0).and(1))) }
}

func crossEntropy(_ activation, z *value, target slice) (*value, func() *value) {
	bounded := limited(z, sigmoidLimit)
	rest := z.max(0).sub(z.mul(target.load())).add(bounded.min(0))
	y := ratio(logistic(bounded, 1))
	return rest.sub(logarithm(y)), func() *value { return y.sub(target.load()) }
}
