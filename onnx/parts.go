package onnx

import (
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// points are rows in a [model.Space], with what the parts need beside.
type points struct {
	scaled, gaps, errors     value
	units, coordinates, rest value
	space                    *model.Space
	// squares holds the last member's squared errors.
	squares value
	image   *feature.Image
}

// detect gives the largest surprise of a [model.Detector]'s checks, from the
// rows, their gaps for each feature, and the sum of their reconstruction's terms.
func (g *graph) detect(d *model.Detector, p points) value {
	s := &d.Space
	p.space = s
	p.units = g.op("Clip", g.op("Mul", g.op("Sub", p.scaled, g.vector(s.Centre)), g.vector(s.Gain)), -model.MaxUnits, model.MaxUnits)
	if p.coordinates = p.units; s.Rank > 0 {
		p.coordinates = g.times(p.units, s.Basis, len(s.Gain))
		p.rest = g.op("Relu", g.op("Sub", g.sumSquares(p.units), g.sumSquares(p.coordinates)))
	}
	var values, surprises []value
	for _, part := range d.Parts {
		values = append(values, g.asColumn(g.part(part, p)))
	}
	parts := g.join(values)
	for _, c := range d.Checks {
		sum := g.cast(g.sumRows(g.op("Mul", parts, g.vector(c.Weights))), float64Type)
		rarity := g.op("Neg", g.logProbability(sum, &c.Tail))
		surprises = append(surprises, g.op("Add", g.op("Sub", rarity, c.Handicap), g.op("Min", g.op("Sub", rarity, c.Onset), 0.0)))
	}
	return g.cast(g.op("Max", g.fold("Max", surprises), 0.0), float32Type)
}

func (g *graph) part(part model.Part, p points) value {
	log := func(floor float64, x value) value {
		return g.op("Log", g.op("Add", g.op("Min", x, largestTerm), floor))
	}
	largest := func(x value) value {
		return g.op("ReduceMax", g.where(p.gaps, g.scalar(float32Type, 0), x), g.integers(1), intAttribute("keepdims", 0))
	}
	switch part := part.(type) {
	case *model.Reconstruction:
		return log(model.ReconstructionFloor, p.errors)
	case *model.Range:
		excess := g.op("Relu", g.op("Max", g.op("Sub", g.vector(part.Low), p.scaled), g.op("Sub", p.scaled, g.vector(part.High))))
		return largest(g.op("Div", excess, g.op("Add", excess, g.vector(part.Span))))
	case *model.Relations:
		from := p.units
		if part.Projected {
			from = p.coordinates
		}
		predicted := g.op("Add", g.times(from, part.Weights, len(part.Weights)/len(part.Bias)), g.vector(part.Bias))
		return g.op("Log", g.op("Max", largest(g.op("Abs", g.op("Mul", g.op("Sub", predicted, p.units), g.vector(part.Gain)))), model.RelationsFloor))
	case *model.Clusters:
		distance := g.nearestCentre(part, p.coordinates, p.space.Size())
		if p.space.Rank > 0 {
			distance = g.op("Add", distance, g.op("Mul", p.rest, float64(part.RestWeight)))
		}
		return log(model.ClustersFloor, distance)
	case *model.Patches:
		return g.patches(part, p.image, p.scaled, p.squares)
	case *model.Discriminator:
		net := part.Network()
		return g.op("ReduceMax", g.network(net, part.Parameters, p.units)[net.OutputLayer], g.integers(1), intAttribute("keepdims", 0))
	case *model.Classifier:
		v := g.join([]value{p.units, g.times(p.coordinates, part.Whitening, p.space.Size())})
		inputs := g.op("Mul", g.op("Sign", v), g.op("Sub", g.op("Sqrt", g.op("Add", g.op("Mul", g.op("Abs", v), 2.0), 1.0)), 1.0))
		hidden := g.op("Relu", g.op("Add", g.times(inputs, part.Weights, len(part.Weights)/part.Units), g.vector(part.Bias)))
		return g.sumRows(g.op("Mul", hidden, g.vector(part.Output)))
	case *model.Forest:
		return log(model.ForestFloor, g.op("Div", g.sumRows(g.leaves(part, p.units)), float64(part.Trees)))
	}
	panic(fmt.Sprint("onnx: no graph for the part ", part.Kind()))
}

// nearestCentre gives the least squared distance, measured anew after the search so that it keeps its digits.
func (g *graph) nearestCentre(c *model.Clusters, y value, size int) value {
	var distances []value
	stored := c.Centres
	for i, count := range c.Regions {
		transform, centres := c.Transforms[i*size*size:][:size*size], kernel.NewMatrix(count, size)
		kernel.NewEngine(nil, kernel.Float32).Multiply(&kernel.Product{C: centres, A: kernel.View(stored, count, size), B: kernel.View(transform, size, size)})
		z := g.times(y, transform, size)
		distances, stored = append(distances, g.sumSquares(g.op("Sub", z, g.nearest(z, centres.Data, count)))), stored[count*size:]
	}
	return g.fold("Min", distances)
}

// nearest gives the nearest of so many centres to each row of x.
func (g *graph) nearest(x value, centres []float32, count int) value {
	stored := constant(g, float32Type, centres, count, len(centres)/count)
	if count == 1 {
		return stored
	}
	beyond := g.op("Gemm", g.op("Mul", x, -2.0), stored, g.sumSquares(stored), intAttribute("transB", 1))
	return g.op("Gather", stored, g.typed(int64Type, "ArgMin", beyond, intAttribute("axis", 1), intAttribute("keepdims", 0)))
}

// leaves walks all trees at once, as deep as the deepest. A leaf leads to itself.
func (g *graph) leaves(f *model.Forest, units value) value {
	children, thresholds, depths, roots := make([]int, f.Nodes), slices.Clone(f.Values), make([]int, f.Nodes), make([]int, f.Trees)
	for node, child := range f.Children {
		if children[node] = int(child); child == 0 {
			children[node], thresholds[node] = node, math.MaxFloat32
		} else {
			depths[int(child)], depths[int(child)+1] = depths[node]+1, depths[node]+1
		}
	}
	for tree := range roots {
		roots[tree] = tree
	}
	next, features, limits := g.integers(children...), constant(g, int64Type, f.Features, f.Nodes), g.vector(thresholds)
	nodes := g.op("Add", g.cast(g.op("Mul", g.columnRange(units, 0, 1), 0.0), int64Type), g.integers(roots...))
	for range slices.Max(depths) {
		seen := g.op("GatherElements", units, g.op("Gather", features, nodes), intAttribute("axis", 1))
		nodes = g.op("Add", g.op("Gather", next, nodes), g.cast(g.test("GreaterOrEqual", seen, g.op("Gather", limits, nodes)), int64Type))
	}
	return g.op("Gather", g.vector(f.Values), nodes)
}

// times multiplies x by a matrix of so many rows.
func (g *graph) times(x value, matrix []float32, rows int) value {
	return g.op("MatMul", x, constant(g, float32Type, matrix, rows, len(matrix)/rows))
}

func (g *graph) sumSquares(matrix value) value { return g.sumRows(g.op("Mul", matrix, matrix)) }
