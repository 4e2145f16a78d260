package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/random"
)

const (
	fillerRank = 48
	// A filler is fitted on at most fillerRows, and on fewer of a wide table.
	fillerRows, fillerValues = 4096, 1 << 20
	// leastNoise, a share of the largest variance, keeps the equations well-posed for a basis in float32.
	leastNoise = 5e-5
)

// FitFiller returns a filler for rows like those of s, which may have gaps. It
// returns nil for a single column, and for images that had no gaps.
func FitFiller(pool *parallel.Pool, schema *feature.Schema, s Sample) *Filler {
	if len(schema.Inputs()) == 1 || schema.Image != nil && len(s.Matrix.Gaps) == 0 {
		return nil
	}
	return FitLinearFiller(pool, schema, s)
}

// FitLinearFiller is FitFiller for any rows. It is stochastic expectation-maximisation: principal components are fitted to
// the rows, and the gaps are drawn anew from what those say about them, in turns.
func FitLinearFiller(pool *parallel.Pool, schema *feature.Schema, s Sample) *Filler {
	return fitFiller(pool, schema, s, nil)
}

// Refit returns a filler for most of the rows that f was fitted on. It goes on from f, and so takes one round.
func (f *Filler) Refit(pool *parallel.Pool, schema *feature.Schema, s Sample) *Filler {
	return fitFiller(pool, schema, s, f.fitted)
}

func fitFiller(pool *parallel.Pool, schema *feature.Schema, s Sample, start *gaussian) *Filler {
	width := schema.Width()
	values := fillerValues
	if len(s.Matrix.Gaps) == 0 { // It may never be used, so it must not slow training.
		values /= 4
	}
	s = s.Thinned(min(fillerRows, max(256, values/width)))
	var rows feature.Matrix
	s.Gather(&rows, 0, s.Len())
	centre, spread := standardise(schema, &rows)
	z := kernel.View(rows.Values, rows.Rows, width)

	// Each round shrinks the error by about the share of gaps.
	share := float64(slices.Max(s.GapCounts(len(schema.Inputs())))) / float64(s.Len()+1)
	rounds := min(20, int(math.Ceil(math.Log(1e-6)/math.Log(share))))
	if start != nil && rounds > 0 {
		start.drawGaps(pool, schema, &rows, random.NewKey(0).With(0))
		rounds = 0
	}
	var before []float64
	for round := 0; ; round++ {
		components, err := pca.Fit(context.Background(), pool, z, min(fillerRank, width, z.Rows))
		if err != nil { // Without components, a gap takes its column's mean.
			components, round = &pca.PCA{Mean: make([]float32, width), Components: kernel.NewMatrix(1, width), Variances: []float64{0}}, rounds
		}
		g := newGaussian(components, z.Rows)
		if round == rounds || before != nil && settled(before, components.Variances) {
			f := *g.filler
			kernel.MulAdd(centre, centre, 1, components.Mean, spread)
			f.Centre, f.Spread, f.fitted = centre, spread, g
			return &f
		}
		g.drawGaps(pool, schema, &rows, random.NewKey(uint64(round)))
		before = components.Variances
	}
}

// settled reports whether a round has changed no variance by more than its draws do.
func settled(before, after []float64) bool {
	const share = 0.05
	floor := leastNoise * after[0]
	return slices.EqualFunc(before, after, func(a, b float64) bool { return math.Abs(a-b) <= share*(b+floor) })
}

// standardise centres the features on their known values and scales the numbers, with 0 in each gap.
func standardise(schema *feature.Schema, m *feature.Matrix) (centre, spread []float32) {
	centre, spread = make([]float32, m.Width), slices.Repeat([]float32{1}, m.Width)
	// Distances from a known value keep the digits of a feature with a large mean.
	known := schema.KnownInto(nil, m)
	origins, counts, sums, squares := make([]float64, m.Width), make([]float64, m.Width), make([]float64, m.Width), make([]float64, m.Width)
	for at := 0; at < len(m.Values); at += m.Width {
		for f, x := range m.Values[at:][:m.Width] {
			weight := float64(known[at+f])
			if counts[f] == 0 {
				origins[f] = weight * float64(x)
			}
			distance := weight * (float64(x) - origins[f])
			counts[f], sums[f], squares[f] = counts[f]+weight, sums[f]+distance, squares[f]+distance*distance
		}
	}
	for _, c := range schema.Inputs() {
		for f := c.Start; f < c.Start+c.Width; f++ {
			offset := sums[f] / max(counts[f], 1)
			middle, deviation := origins[f]+offset, math.Sqrt(squares[f]/max(counts[f], 1)-offset*offset)
			if centre[f] = float32(middle); c.Kind == feature.Number && deviation > 1e-6*math.Abs(middle)+1e-30 {
				spread[f] = float32(deviation)
			}
		}
	}
	for row := range slices.Chunk(m.Values, m.Width) {
		kernel.Axpy(row, -1, centre)
		kernel.Div(row, row, spread)
	}
	for _, gap := range m.Gaps {
		clear(schema.Features(m.Values, gap))
	}
	return centre, spread
}

// A gaussian is the distribution of standardised rows.
type gaussian struct {
	*pca.PCA
	// rest is the variance in each direction that the components leave out.
	rest float64
	// filler is for centred rows.
	filler *Filler
}

func newGaussian(p *pca.PCA, rows int) *gaussian {
	width, rank, rest := p.Components.Cols, p.Components.Rows, 0.0
	if rank < width {
		rest = max(0, p.TotalVariance-floats.Sum(p.Variances)) / float64(width-rank)
	}
	median := rest
	if width/2 < rank {
		median = p.Variances[width/2]
	}
	// This ridge grows as rows get few, but leaves exact relations among most columns exact.
	noise := max(rest+3*median*float64(width)/float64(rows), leastNoise*p.Variances[0], 1e-12)
	if rank < width { // A direction that is left out may vary as much as the last one kept.
		noise = max(noise, p.Variances[rank-1])
	}
	f := &Filler{Centre: make([]float32, width), Spread: slices.Repeat([]float32{1}, width), Basis: make([]float32, width*rank), Rank: rank}
	for k, variance := range p.Variances {
		signal := max(0, variance-rest)
		weight := float32(math.Sqrt(signal / (signal + noise)))
		for i, v := range p.Components.Row(k) {
			f.Basis[i*rank+k] = weight * v
		}
	}
	f.prepare()
	return &gaussian{p, rest, f}
}

// drawGaps draws the gaps of m anew. A drawn row, plus the estimate from how the known cells differ from it, is a draw given those cells.
func (g *gaussian) drawGaps(pool *parallel.Pool, schema *feature.Schema, m *feature.Matrix, key random.Key) {
	codes, drawn := kernel.NewMatrix(m.Rows, len(g.Variances)), kernel.NewMatrix(m.Rows, m.Width)
	deviations := make([]float32, codes.Cols)
	for k, variance := range g.Variances {
		deviations[k] = float32(math.Sqrt(max(0, variance-g.rest)))
	}
	kernel.Normal(codes.Data, key.With(0))
	for code := range slices.Chunk(codes.Data, codes.Cols) {
		kernel.Mul(code, 1, code, deviations)
	}
	if g.Decode(pool, drawn, codes); g.rest > 0 {
		noise := kernel.Floats(len(drawn.Data))
		kernel.Normal(noise, key.With(1))
		kernel.Axpy(drawn.Data, float32(math.Sqrt(g.rest)), noise)
	}
	kernel.Axpy(m.Values, -1, drawn.Data)
	g.filler.Rough().Fill(pool, schema, m)
	kernel.Axpy(m.Values, 1, drawn.Data)
}
