package codec

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

const (
	// children is the number of codes that a generation evaluates for each row.
	children = 6
	// generations is how many share one surrogate.
	generations = 3
	// mutation is the standard deviation of a target's noise, in steps.
	mutation = 0.3
)

// UsefulEffort returns an effort that pays for the gradient steps, and for as
// many surrogates as fit within most, but no more than two of each group.
func UsefulEffort(groups []network.Group, most int) int {
	effort := 2*children + descentCost
	for _, g := range slices.Concat(groups, groups) {
		if effort+g.Values+generations*children > most {
			break
		}
		effort += g.Values + generations*children
	}
	return effort
}

// A search is a surrogate-assisted (1+λ) evolution strategy for each of a few
// rows. They go in step only so that the decoder gets many codes at once.
type search struct {
	*Codec
	beam
	descent   descent
	quantiser network.Quantiser
	// parents is the part of room that is in use.
	room, parents []parent

	// children holds the same number of codes for each parent in turn.
	children                 []byte
	encoded, values, outputs []float32
	slopes, target, noise    []float32
}

// A parent is the best code so far for one row.
type parent struct {
	row, values, output []float32
	code                []byte
	loss                float64
	surrogate
}

func newSearch(c *Codec) *search {
	const mostRows, mostSlopes = 32, 1 << 21
	widest := slices.MaxFunc(c.Books, func(a, b network.Book) int { return a.Values - b.Values }).Values
	s := &search{Codec: c, beam: beam{engine: kernel.NewEngine(nil, kernel.Float32)}, room: make([]parent, max(1, min(mostRows, mostSlopes/widest/c.net.Inputs)))}
	if c.net.OutputLayer != c.net.CodeLayer {
		s.descent = descent{Codec: c, gradient: network.NewCodeGradient(c.net, s.engine)}
	}
	return s
}

// encode quantises values, and evolves the codes for a few rows at a time.
func (s *search) encode(codes []byte, rows, values kernel.Matrix, effort int) {
	s.quantiser.Encode(s.engine, codes, values, s.Books)
	for lo, size := 0, s.Books.Bytes(); effort > 0 && lo < rows.Rows; lo += len(s.room) {
		hi := min(lo+len(s.room), rows.Rows)
		s.evolve(codes[lo*size:hi*size], rows.RowRange(lo, hi), values.RowRange(lo, hi), effort)
	}
}

// evolve improves the codes of rows, for which the encoder gave the values
// encoded. A larger effort only adds generations, so it is never worse.
func (s *search) evolve(codes []byte, rows, encoded kernel.Matrix, effort int) {
	s.start(codes, rows)
	s.approach(encoded, min(effort, children))
	if effort -= children + descentCost; effort <= 0 {
		return
	}
	if s.descent.gradient != nil {
		s.approach(s.descent.from(encoded, rows), min(effort, children))
	}
	effort -= children
	for round := 0; ; round++ {
		g := &s.groups[round%len(s.groups)]
		if effort -= g.Values; effort <= 0 {
			return
		}
		s.linearise(g)
		for generation := 0; generation < generations && effort > 0; generation++ {
			count := min(effort, children)
			s.reproduce(g, count, random.NewKey(0).With(round, generation), mutation*float32(min(generation, 1)))
			s.selectBest(count)
			effort -= count
		}
	}
}

// approach is a generation whose children lie near targets, in every group at once.
func (s *search) approach(targets kernel.Matrix, count int) {
	s.copyParents(count)
	for i := range s.parents {
		for k := range s.groups {
			g := &s.groups[k]
			s.propose(i, count, g, targets.Row(i)[g.FirstValue:][:g.Values], nil)
		}
	}
	s.selectBest(count)
}

// start makes codes the parents.
func (s *search) start(codes []byte, rows kernel.Matrix) {
	s.parents = s.room[:rows.Rows]
	values, outputs := s.decode(codes)
	for i := range s.parents {
		p, size := &s.parents[i], s.Books.Bytes()
		p.row, p.code = rows.Row(i), codes[i*size:][:size]
		p.values, p.output = append(p.values[:0], values.Row(i)...), append(p.output[:0], outputs.Row(i)...)
		p.loss = kernel.MSE.Sum(kernel.Linear, p.output, p.row)
	}
}

func (s *search) decode(codes []byte) (values, outputs kernel.Matrix) {
	values = kernel.Reshape(&s.values, len(codes)/s.Books.Bytes(), s.Books.Values())
	outputs = kernel.Reshape(&s.outputs, values.Rows, s.net.Inputs)
	s.Books.Decode(values.Data, codes)
	s.decoder.Decode(outputs.Data, values.Data)
	return values, outputs
}

// copyParents makes count children of each parent that are equal to it.
func (s *search) copyParents(count int) {
	s.children = s.children[:0]
	for i := range s.parents {
		for range count {
			s.children = append(s.children, s.parents[i].code...)
		}
	}
}

// propose gives one group of a parent's children the codes nearest to a target.
func (s *search) propose(parent, count int, g *group, target []float32, m *metric) {
	for i, code := range s.nearest(g, target, m, count) {
		copy(s.children[(parent*count+i)*s.Books.Bytes()+g.FirstByte:], code[:g.Bytes])
	}
}

// linearise fits each parent's surrogate to one evaluation for each value of a group.
func (s *search) linearise(g *group) {
	probes := kernel.Reshape(&s.values, len(s.parents)*g.Values, s.Books.Values())
	for i := range probes.Rows {
		copy(probes.Row(i), s.parents[i/g.Values].values)
		probes.Row(i)[g.FirstValue+i%g.Values] += g.step
	}
	slopes := kernel.Reshape(&s.slopes, probes.Rows, s.net.Inputs)
	s.decoder.Decode(slopes.Data, probes.Data)
	for i := range slopes.Rows {
		kernel.Axpy(slopes.Row(i), -1, s.parents[i/g.Values].output)
	}
	for i := range s.parents {
		p := &s.parents[i]
		p.fit(&s.beam, slopes.RowRange(i*g.Values, (i+1)*g.Values))
		s.measure(&p.metric, g)
	}
}

// reproduce makes children that differ from their parent in one group. They lie
// near a mutation of the values that its surrogate holds to be the best.
func (s *search) reproduce(g *group, count int, key random.Key, deviation float32) {
	noise, target := kernel.Resize(&s.noise, g.Values), kernel.Resize(&s.target, g.Values)
	kernel.Normal(noise, key)
	s.copyParents(count)
	for i := range s.parents {
		p := &s.parents[i]
		difference := kernel.Resize(&s.outputs, s.net.Inputs)
		kernel.Combine(difference, 1, p.row, -1, p.output)
		p.bestMove(target, difference)
		kernel.Combine(target, g.step, target, g.step*deviation, noise)
		kernel.Axpy(target, 1, p.values[g.FirstValue:][:g.Values])
		s.propose(i, count, g, target, &p.metric)
	}
}

// selectBest replaces each parent by its best child, if that is better.
func (s *search) selectBest(count int) {
	values, outputs := s.decode(s.children)
	for i := range outputs.Rows {
		p := &s.parents[i/count]
		if loss := kernel.MSE.Sum(kernel.Linear, outputs.Row(i), p.row); loss < p.loss {
			p.loss = loss
			copy(p.code, s.children[i*len(p.code):])
			copy(p.values, values.Row(i))
			copy(p.output, outputs.Row(i))
		}
	}
}
