package onnx

import (
	"math"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/model"
)

// largestTerm bounds a weighted squared error, and a score.
const largestTerm = 1e30

// scoreOutputs gives the anomaly score that [model.Calibration] defines.
func (g *graph) scoreOutputs(r *model.Runner, in rows) []result {
	m := r.Model()
	if s := model.Find[*model.Series](m); s != nil {
		return g.rate(g.seriesScore(s, m.Schema, in), m.Calibration)
	}
	c, width := m.Calibration, m.Schema.Width()
	vector := g.vector
	square := func(x value) value { return g.op("Mul", x, x) }

	clamped := g.op("Min", g.op("Max", in.scaled, vector(c.Low)), vector(c.High))
	var errors []value
	var squares value
	for i, net := range r.Networks() {
		rebuilt := g.network(net, m.Members[i].Parameters, clamped)[net.OutputLayer]
		squares = square(g.op("Sub", in.scaled, rebuilt))
		errors = append(errors, g.op("Mul", squares, vector(c.Weights[i*width:][:width])))
	}
	log1p := func(x value) value { return g.op("Log", g.op("Add", g.op("Min", x, largestTerm), 1.0)) }
	likelihood := log1p(g.fold("Add", errors))
	beyond := g.op("Mul", log1p(square(g.op("Mul", g.op("Sub", in.scaled, clamped), vector(c.Beyond)))), float64(c.Outside))

	gaps := g.gaps(in, m.Schema)
	sum := g.sumRows(g.where(gaps, g.scalar(float32Type, 0), g.op("Add", likelihood, beyond)))
	missing, unseen := g.cast(in.missing, float32Type), g.cast(in.unseen, float32Type)
	if c.Detector != nil {
		sum = g.op("Add", sum, g.sumRows(g.op("Mul", g.op("Add", missing, unseen), vector(c.Typical))))
		sum = g.detect(c.Detector, points{scaled: in.scaled, gaps: gaps, errors: sum, squares: squares, image: m.Schema.Image})
	}
	prices := g.op("Add", g.op("Mul", missing, vector(c.Missing)), g.op("Mul", unseen, float64(c.Unseen)))
	return g.rate(g.op("Min", g.op("Add", sum, g.sumRows(prices)), largestTerm), c)
}

// rate gives a score, and says how rare it is.
func (g *graph) rate(score value, c *model.Calibration) []result {
	exact := g.cast(score, float64Type)
	return []result{
		{name: "score", value: score},
		{name: "anomaly", value: g.test("GreaterOrEqual", exact, anomaly.Threshold(&c.Tail, c.FalseAlarmRate))},
		{name: "tail_probability", value: g.op("Max", g.op("Exp", g.logProbability(exact, &c.Tail)), anomaly.LeastProbability(c, c.FalseAlarmRate))},
	}
}

// perFeature repeats each column of a matrix for each of its features.
func (g *graph) perFeature(matrix value, schema *feature.Schema) value {
	var at []int
	for i, c := range schema.Inputs() {
		for range c.Width {
			at = append(at, i)
		}
	}
	if len(at) == len(schema.Inputs()) {
		return matrix
	}
	return g.columns(matrix, at)
}

func (g *graph) vector(numbers []float32) value {
	return constant(g, float32Type, numbers, len(numbers))
}

func (g *graph) sumRows(matrix value) value {
	return g.op("ReduceSum", matrix, g.integers(1), intAttribute("keepdims", 0))
}

// logProbability adds up how far the logarithm falls in each stretch between
// two knots that a score has entered, so that it needs no search.
func (g *graph) logProbability(score value, tail *model.Tail) value {
	knots := len(tail.Scores)
	lengths, slopes := make([]float64, knots), make([]float64, knots)
	lengths[knots-1], slopes[knots-1] = largestTerm, -1/tail.Decay
	for i := range knots - 1 {
		lengths[i] = float64(tail.Scores[i+1]) - float64(tail.Scores[i])
		slopes[i] = math.Log(float64(tail.Ranks[i+1])/float64(tail.Ranks[i])) / lengths[i]
	}
	past := g.op("Sub", g.asColumn(score), constant(g, float64Type, tail.Scores, knots))
	covered := g.op("Min", g.op("Max", past, 0.0), constant(g, float64Type, lengths, knots))
	fall := g.sumRows(g.op("Mul", covered, constant(g, float64Type, slopes, knots)))
	return g.op("Add", fall, math.Log(anomaly.Probability(tail, tail.Scores[0])))
}
