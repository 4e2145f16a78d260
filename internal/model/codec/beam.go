package codec

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// A group is a book, laid out for beam search.
type group struct {
	network.Book
	// (r, r·r)·weights + squares is the squared distance from r to each centre.
	weights kernel.Matrix
	squares []float32
	// step is about the spacing of the group's codes along one value.
	step float32
}

func newGroup(book network.Book) group {
	g := group{Book: book, weights: kernel.NewMatrix(book.Bytes*(book.Values+1), network.Centres), squares: make([]float32, book.Centres.Rows)}
	for stage := range book.Bytes {
		weights := g.stageWeights(stage)
		kernel.Copy(weights.RowRange(0, g.Values), book.Stage(stage).T())
		kernel.Combine(weights.Data, -2, weights.Data, 0, weights.Data)
		kernel.Clamp(weights.Row(g.Values), 1, 1)
	}
	for i := range g.squares {
		g.squares[i] = float32(kernel.Dot(book.Centres.Row(i), book.Centres.Row(i)))
	}
	last := book.Stage(book.Bytes - 1).Data
	g.step = float32(math.Sqrt(kernel.Dot(last, last) / float64(len(last))))
	return g
}

func (g *group) stageWeights(stage int) kernel.Matrix {
	return g.weights.RowRange(stage*(g.Values+1), (stage+1)*(g.Values+1))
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
	// A residual has one more value, for its measure.
	codes, nextCodes         []groupCode
	residuals, nextResiduals []float32
	weighted, scores         []float32
	squares, least, places   [network.Centres]float32
	// A candidate's index is its member's times Centres, plus its centre.
	candidates [beamWidth * network.Centres]kernel.Ranked
}

type groupCode [network.MaxGroupBytes]byte

func (b *beam) multiply(p kernel.Product) {
	b.product = p
	b.engine.Multiply(&b.product)
}

// measure completes m, whose matrix is set.
func (b *beam) measure(m *metric, g *group) {
	kernel.Resize(&m.squares, len(g.squares))
	for stage := max(0, g.Bytes-metricStages); stage < g.Bytes; stage++ {
		weights, squares := g.stageWeights(stage).RowRange(0, g.Values), m.squares[stage*network.Centres:][:network.Centres]
		weighted := kernel.Reshape(&b.scores, g.Values, network.Centres)
		b.multiply(kernel.Product{C: weighted, A: m.matrix, B: weights})
		clear(squares)
		for i := range g.Values {
			kernel.MulAdd(squares, squares, 0.25, weighted.Row(i), weights.Row(i))
		}
	}
}

// nearest returns so many codes near to target, the nearest first. m may be nil.
// They last until the next call.
func (b *beam) nearest(g *group, target []float32, m *metric, count int) []groupCode {
	b.codes = append(b.codes[:0], groupCode{})
	copy(kernel.Resize(&b.residuals, g.Values+1), target)
	for stage := range g.Bytes {
		residuals, left := kernel.View(b.residuals, len(b.codes), g.Values+1), g.Bytes-1-stage
		weighted, squares := residuals, g.squares[stage*network.Centres:][:network.Centres]
		if m != nil && left < metricStages {
			share := 1 - float32(left)/metricStages
			weighted = kernel.Reshape(&b.weighted, residuals.Rows, residuals.Cols)
			b.multiply(kernel.Product{C: weighted.ColRange(0, g.Values), A: residuals.ColRange(0, g.Values), B: m.matrix})
			kernel.Combine(weighted.Data, share, weighted.Data, 1-share, residuals.Data)
			kernel.Combine(b.squares[:], share, m.squares[stage*network.Centres:][:network.Centres], 1-share, squares)
			squares = b.squares[:]
		}
		for at := 0; at < len(weighted.Data); at += g.Values + 1 {
			weighted.Data[at+g.Values] = float32(kernel.Dot(weighted.Data[at:][:g.Values], residuals.Data[at:][:g.Values]))
		}
		scores := kernel.Reshape(&b.scores, residuals.Rows, network.Centres)
		b.multiply(kernel.Product{C: scores, A: weighted, B: g.stageWeights(stage), Bias: squares})
		var best []kernel.Ranked
		if left > 0 {
			best = b.best(scores, beamWidth)
		} else {
			best = b.best(scores, count)
			slices.Sort(best)
		}
		b.extend(best, g, stage)
	}
	return b.codes
}

// best returns the candidates with the lowest scores, which it spoils. They all
// end in those centres whose own best candidates are lowest, so it looks at no others.
func (b *beam) best(scores kernel.Matrix, count int) []kernel.Ranked {
	kernel.ColumnMinima(b.least[:], b.places[:], scores)
	for centre, least := range &b.least {
		b.candidates[centre] = kernel.Rank(least, int(b.places[centre])*network.Centres+centre)
	}
	leaders, found := kernel.Smallest(b.candidates[:network.Centres], count), count
	limit := leaders[count-1].Value()
	for _, leader := range leaders {
		scores.Data[leader.Index()] = limit
		for at := leader.Index() % network.Centres; at < len(scores.Data); at += network.Centres {
			if score := scores.Data[at]; score < limit {
				b.candidates[found], found = kernel.Rank(score, at), found+1
			}
		}
	}
	return kernel.Smallest(b.candidates[:found], count)
}

// extend makes some candidates the members.
func (b *beam) extend(best []kernel.Ranked, g *group, stage int) {
	size, centres := g.Values, g.Stage(stage).Data
	next := kernel.Resize(&b.nextResiduals, len(best)*(size+1))
	b.nextCodes = b.nextCodes[:0]
	for i, c := range best {
		member, centre := c.Index()/network.Centres, c.Index()%network.Centres
		kernel.Combine(next[i*(size+1):][:size], 1, b.residuals[member*(size+1):][:size], -1, centres[centre*size:][:size])
		b.nextCodes = append(b.nextCodes, b.codes[member])
		b.nextCodes[i][stage] = byte(centre)
	}
	b.codes, b.nextCodes, b.residuals, b.nextResiduals = b.nextCodes, b.codes, b.nextResiduals, b.residuals
}
