package codec

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// A group is a book, laid out for beam search.
type group struct {
	network.Book
	// r·weights + squares is the squared distance from r to each centre, less that from the origin.
	weights kernel.Matrix
	squares []float32
	// step is about the spacing of the group's codes along one value.
	step float32
}

func newGroup(book network.Book) group {
	g := group{Book: book, weights: kernel.NewMatrix(book.Bytes*book.Values, network.Centres), squares: make([]float32, book.Centres.Rows)}
	for stage := range book.Bytes {
		kernel.Copy(g.stageWeights(stage), book.Stage(stage).T())
	}
	kernel.Combine(g.weights.Data, -2, g.weights.Data, 0, g.weights.Data)
	for i := range g.squares {
		g.squares[i] = float32(kernel.Dot(book.Centres.Row(i), book.Centres.Row(i)))
	}
	last := book.Stage(book.Bytes - 1).Data
	g.step = float32(math.Sqrt(kernel.Dot(last, last) / float64(len(last))))
	return g
}

func (g *group) stageWeights(stage int) kernel.Matrix {
	return g.weights.RowRange(stage*g.Values, (stage+1)*g.Values)
}

// A metric measures a difference d as d·matrix·d. The matrix has a mean diagonal of 1.
type metric struct {
	matrix kernel.Matrix
	// squares holds the measures of the centres of the last [metricStages] bytes.
	squares []float32
}

// metricStages is how many of a group's last bytes a metric steers. The earlier
// ones must leave a remainder that is small in every direction for those to remove.
const metricStages = 4

// beamWidth is the number of beginnings of codes that a beam keeps.
const beamWidth = 32

// A beam finds a group's bytes whose centres sum to nearly a target. It chooses
// byte after byte, and keeps the best few beginnings. One goroutine uses it at a time.
type beam struct {
	engine  *kernel.Engine
	product kernel.Product
	// codes and residuals describe the members; next* are room for their successors.
	codes, nextCodes         []groupCode
	residuals, nextResiduals []float32
	weighted, scores         []float32
	squares                  [network.Centres]float32
	best                     []candidate
}

type groupCode [network.MaxGroupBytes]byte

// A candidate is member index/Centres with centre index%Centres.
type candidate struct {
	distance float32
	index    int32
}

func (b *beam) multiply(p kernel.Product) {
	b.product = p
	b.engine.Multiply(&b.product)
}

// measure completes m, whose matrix is set.
func (b *beam) measure(m *metric, g *group) {
	kernel.Resize(&m.squares, len(g.squares))
	for stage := max(0, g.Bytes-metricStages); stage < g.Bytes; stage++ {
		weights, squares := g.stageWeights(stage), m.squares[stage*network.Centres:][:network.Centres]
		weighted := reshape(&b.scores, g.Values, network.Centres)
		b.multiply(kernel.Product{C: weighted, A: m.matrix, B: weights})
		clear(squares)
		for i := range g.Values {
			kernel.MulAdd(squares, squares, 0.25, weighted.Row(i), weights.Row(i))
		}
	}
}

// nearest returns beamWidth codes near to target, the nearest first. m may be nil.
// They last until the next call.
func (b *beam) nearest(g *group, target []float32, m *metric) []groupCode {
	b.codes = append(b.codes[:0], groupCode{})
	copy(kernel.Resize(&b.residuals, g.Values), target)
	for stage := range g.Bytes {
		residuals := kernel.View(b.residuals, len(b.codes), g.Values)
		weighted, squares := residuals, g.squares[stage*network.Centres:][:network.Centres]
		if left := g.Bytes - 1 - stage; m != nil && left < metricStages {
			share := 1 - float32(left)/metricStages
			weighted = reshape(&b.weighted, residuals.Rows, g.Values)
			b.multiply(kernel.Product{C: weighted, A: residuals, B: m.matrix})
			kernel.Combine(weighted.Data, share, weighted.Data, 1-share, residuals.Data)
			kernel.Combine(b.squares[:], share, m.squares[stage*network.Centres:][:network.Centres], 1-share, squares)
			squares = b.squares[:]
		}
		scores := reshape(&b.scores, residuals.Rows, network.Centres)
		b.multiply(kernel.Product{C: scores, A: weighted, B: g.stageWeights(stage), Bias: squares})
		b.best = b.best[:0]
		for i := range scores.Rows {
			b.offer(scores.Row(i), float32(kernel.Dot(weighted.Row(i), residuals.Row(i))), i*network.Centres)
		}
		b.extend(residuals, g.Stage(stage), stage)
	}
	return b.codes
}

// offer keeps in best, in order, the nearest of those so far and those at distances base + scores.
func (b *beam) offer(scores []float32, base float32, first int) {
	for i := 0; i < len(scores); i++ {
		if len(b.best) < beamWidth {
			b.best = append(b.best, candidate{})
		} else if i += firstBelow(scores[i:], b.best[beamWidth-1].distance-base); i == len(scores) {
			return
		}
		best, distance, at := b.best, base+scores[i], len(b.best)-1
		for ; at > 0 && best[at-1].distance > distance; at-- {
			best[at] = best[at-1]
		}
		best[at] = candidate{distance, int32(first + i)}
	}
}

func firstBelow(values []float32, limit float32) int {
	for i, v := range values {
		if v < limit {
			return i
		}
	}
	return len(values)
}

// extend makes the best candidates the members.
func (b *beam) extend(residuals, centres kernel.Matrix, stage int) {
	next := reshape(&b.nextResiduals, len(b.best), residuals.Cols)
	b.nextCodes = b.nextCodes[:0]
	for i, c := range b.best {
		member, centre := int(c.index/network.Centres), int(c.index%network.Centres)
		kernel.Combine(next.Row(i), 1, residuals.Row(member), -1, centres.Row(centre))
		b.nextCodes = append(b.nextCodes, b.codes[member])
		b.nextCodes[i][stage] = byte(centre)
	}
	b.codes, b.nextCodes, b.residuals, b.nextResiduals = b.nextCodes, b.codes, b.nextResiduals, b.residuals
}
