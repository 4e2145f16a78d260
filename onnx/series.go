package onnx

import (
	"regexp"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
)

// A window is the rows of one call, which follow one another in one group.
type window struct {
	*graph
	// index is each row's place, from 0.
	index value
}

// seriesScore gives the score that [model.Series] defines, as if a stream began with the first row.
func (g *graph) seriesScore(s *model.Series, schema *feature.Schema, in rows) value {
	count := g.op("Gather", g.typed(int64Type, "Shape", in.scaled), g.scalar(int64Type, 0))
	w := window{g, g.op("Range", g.scalar(int64Type, 0), count, 1.0)}
	seen := g.asColumn(g.cast(g.op("Add", w.index, 1.0), float32Type))

	gaps := g.gaps(in, schema)
	d := w.bridge(w.deviations(s, in.scaled, schema.Width()), gaps, s)
	drifting := d
	if slices.Max(s.Drifting) > 0 {
		sums := g.op("Mul", w.mean(w.sums(d), s.DriftRows), float64(s.DriftRows))
		d = g.op("Sub", d, g.op("Mul", g.op("Div", sums, g.op("Min", seen, float64(s.DriftRows))), g.vector(s.Drifting)))
	}
	sums := w.sums(d)
	var errors, counts []value
	for i := range s.Autoencoders {
		a := &s.Autoencoders[i]
		full := g.cast(g.test("GreaterOrEqual", seen, float64(a.Rows())), float32Type)
		errors, counts = append(errors, g.op("Mul", full, g.asColumn(w.windowError(a, sums)))), append(counts, full)
	}
	parts := []value{g.op("Sqrt", g.op("Div", g.fold("Add", errors), g.op("Max", g.fold("Add", counts), 1.0)))}
	for _, level := range s.Levels {
		var watched value
		if level.Jump {
			watched = w.jump(drifting, gaps)
		} else {
			watched = w.mean(sums, level.Rows)
		}
		parts = append(parts, g.op("Mul", g.op("Abs", watched), g.vector(level.Gain)))
	}
	score := w.highest(g.join(parts))
	score = g.op("Min", w.highest(w.back(score, 1, model.HoldRows)), g.op("Mul", score, model.HoldFactor))
	return g.op("Max", score, g.op("Mul", w.novel(in, schema), float64(s.Novelty)))
}

// deviations declares the inputs time and group, if the model needs them.
func (w window) deviations(s *model.Series, scaled value, width int) value {
	if r := &s.Rhythm; r.Slots > 0 {
		periods := w.op("Div", w.op("Sub", w.input("time", float64Type, 0), r.Origin), r.Period)
		position := w.op("Mul", w.op("Sub", periods, w.op("Floor", periods)), float64(r.Slots))
		slot, profile := w.op("Floor", position), constant(w.graph, float32Type, r.Profile, r.Slots, width)
		at := func(ahead float64) value {
			return w.op("Gather", profile, w.op("Mod", w.op("Add", w.cast(slot, int64Type), ahead), float64(r.Slots)))
		}
		along := w.asColumn(w.cast(w.op("Sub", position, slot), float32Type))
		scaled = w.op("Sub", scaled, w.op("Add", at(0), w.op("Mul", along, w.op("Sub", at(1), at(0)))))
	}
	deviate := func(x, offsets value) value {
		return w.op("Clip", w.op("Mul", w.op("Sub", x, offsets), w.vector(s.Gain)), -model.MaxDeviation, model.MaxDeviation)
	}
	offsets := constant(w.graph, float32Type, s.Offsets, len(s.Offsets)/width, width)
	if len(s.Groups) > 1 {
		patterns := make([]string, len(s.Groups))
		for i, group := range s.Groups {
			patterns[i] = regexp.QuoteMeta(group)
		}
		known := w.op("Sub", w.cast(w.position(w.input(s.Group, stringType, 0), patterns), int64Type), 1.0)
		// A row of zeros after the last keeps a call without rows from failing.
		first := w.op("Gather", w.op("Pad", scaled, w.integers(0, 0, 1, 0)), w.integers(0))
		nearest := w.typed(int64Type, "ArgMin", w.sumSquares(deviate(first, offsets)))
		offsets = w.op("Gather", offsets, w.where(w.test("Less", known, 0.0), nearest, known))
	}
	return deviate(scaled, offsets)
}

// bridge estimates gaps from the rows before them. Each round reaches twice as far back.
func (w window) bridge(d, gaps value, s *model.Series) value {
	open, fading := w.cast(gaps, float32Type), w.vector(s.Persistence)
	d = w.where(gaps, w.scalar(float32Type, 0), d)
	for reach := 1; reach < s.Memory(); reach *= 2 {
		d = w.op("Add", d, w.op("Mul", w.op("Mul", open, fading), w.earlier(d, reach)))
		open, fading = w.op("Mul", open, w.earlier(open, reach)), w.op("Mul", fading, fading)
	}
	return d
}

// jump gives what a [model.Level] with Jump watches.
func (w window) jump(d, gaps value) value {
	one, two := w.op("Sub", d, w.earlier(d, 1)), w.op("Sub", d, w.earlier(d, 2))
	jump := w.op("Max", w.op("Min", one, two), w.op("Min", w.op("Max", one, two), 0.0))
	known := w.cast(w.op("Not", gaps), float32Type)
	return w.fold("Mul", []value{jump, known, w.earlier(known, 1), w.earlier(known, 2)})
}

// earlier gives, for each row of a matrix, the one so many before it, or zeros.
func (w window) earlier(matrix value, rows int) value {
	return w.op("Gather", w.op("Pad", matrix, w.integers(1, 0, 0, 0)), w.op("Max", w.op("Sub", w.index, float64(rows-1)), 0.0))
}

// back gives each row of x and those before it, stride apart, along a new second axis. Zeros precede the first.
func (w window) back(x value, stride, count int) value {
	offsets := make([]int, count)
	for i := range offsets {
		offsets[i] = 1 - i*stride
	}
	padded := w.op("Pad", x, w.integers(1, 0), value{}, w.integers(0))
	return w.op("Gather", padded, w.op("Max", w.op("Add", w.asColumn(w.index), w.integers(offsets...)), 0.0))
}

// sums gives the running sums of a matrix's columns.
func (w window) sums(matrix value) value {
	return w.op("CumSum", w.cast(matrix, float64Type), w.scalar(int64Type, 0))
}

// mean turns running sums into means over some rows.
func (w window) mean(sums value, rows int) value {
	return w.cast(w.op("Div", w.op("Sub", sums, w.earlier(sums, rows)), float64(rows)), float32Type)
}

func (w window) highest(matrix value) value {
	return w.op("ReduceMax", matrix, w.integers(1), intAttribute("keepdims", 0))
}

func (w window) windowError(a *model.WindowAutoencoder, sums value) value {
	x, size := w.back(w.mean(sums, a.Span), a.Span, a.Steps), len(a.Weights)
	if a.Centred {
		x = w.op("Sub", x, w.asColumn(w.mean(sums, a.Rows())))
	}
	x = w.op("Flatten", x)
	rest := w.op("Sub", x, w.nearest(x, a.Codebook, a.Centres))
	if a.Rank > 0 {
		basis := constant(w.graph, float32Type, a.Basis, a.Rank, size)
		rest = w.op("Sub", rest, w.op("MatMul", w.op("MatMul", rest, w.op("Transpose", basis)), basis))
	}
	squares, judged := w.op("Mul", w.op("Mul", rest, rest), w.vector(a.Weights)), size/a.Steps*a.Judged
	if judged == size {
		return w.sumRows(squares)
	}
	return w.op("Div", w.sumRows(w.columnRange(squares, 0, judged)), w.op("Max", w.sumRows(w.columnRange(squares, judged, size-judged)), 1.0))
}

// novel is 1 for a row with an unseen category or an outage, and else 0.
func (w window) novel(in rows, schema *feature.Schema) value {
	complete := make([]float32, len(schema.Inputs()))
	for i, c := range schema.Inputs() {
		if c.Gaps == 0 {
			complete[i] = 1
		}
	}
	out := w.op("Floor", w.mean(w.sums(w.op("Or", in.missing, in.unseen)), model.OutageRows))
	return w.highest(w.op("Max", w.op("Mul", out, w.vector(complete)), w.cast(in.unseen, float32Type)))
}
