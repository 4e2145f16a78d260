package anomaly

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/random"
)

const (
	trees, deepest = 64, 32
	// leafRows keeps a leaf from standing for a single row.
	leafRows = 2
)

// FitForest grows extremely randomised trees (Geurts, Ernst and Wehenkel 2006)
// that tell the known anomalies from the other points. Both classes weigh the same.
func FitForest(others, known Points, key random.Key) *model.Forest {
	first, rows := others.Units.Rows, others.Units.Rows+known.Units.Rows
	g := grower{
		forest:      &model.Forest{Trees: trees, Features: make([]float32, trees), Children: make([]float32, trees), Values: make([]float32, trees)},
		knownWeight: float64(first) / float64(known.Units.Rows), stream: key.Stream(),
	}
	columns := kernel.NewMatrix(others.Units.Cols, rows)
	kernel.Copy(columns.ColRange(0, first), others.Units.T())
	kernel.Copy(columns.ColRange(first, rows), known.Units.T())
	ordinals := make([]int32, len(columns.Data))
	for i, v := range columns.Data {
		ordinals[i] = ordinal(v)
	}
	g.columns = slices.Collect(slices.Chunk(ordinals, rows))
	list := make([]int32, rows)
	for tree := range trees {
		for i := range list {
			list[i] = int32(i)
		}
		g.grow(tree, list[:first], list[first:], 0)
	}
	g.forest.Nodes = len(g.forest.Values)
	return g.forest
}

// ordinal returns a whole number in the order of v. Those compare without a branch, which would be a guess.
func ordinal(v float32) int32 {
	size := int32(math.Float32bits(v) &^ (1 << 31))
	return size - 2*size*int32(kernel.OneIf(v < 0))
}

func fromOrdinal(n int32) float32 {
	if n < 0 {
		return -math.Float32frombits(uint32(-n))
	}
	return math.Float32frombits(uint32(n))
}

type grower struct {
	forest      *model.Forest
	columns     [][]int32 // each feature's ordinals
	knownWeight float64
	stream      random.Stream
}

// A cut sends so many other rows and known anomalies to the first child.
type cut struct {
	feature, others, known int
	threshold              float32
}

// grow fills a node for some rows, which it reorders.
func (g *grower) grow(node int, others, known []int32, depth int) {
	f, best, least := g.forest, cut{}, math.Inf(1)
	// Features that are constant here do not count as tried, up to a limit.
	const patience = 8
	wanted := int(math.Ceil(math.Sqrt(float64(len(g.columns)))))
	for tried, drawn := 0, 0; len(known) > 0 && len(others) > 0 && depth < deepest && tried < wanted && drawn < patience*wanted; drawn++ {
		c := g.drawCut(others, known)
		left := c.others + c.known
		if left > 0 {
			tried++
		}
		impurity := g.impurity(c.others, c.known) + g.impurity(len(others)-c.others, len(known)-c.known)
		if min(left, len(others)+len(known)-left) >= leafRows && impurity < least {
			best, least = c, impurity
		}
	}
	if best.others+best.known == 0 {
		weight := g.knownWeight * float64(len(known))
		f.Values[node] = float32(weight / (weight + float64(len(others))))
		return
	}
	moveLowerFirst(g.columns[best.feature], others, ordinal(best.threshold))
	moveLowerFirst(g.columns[best.feature], known, ordinal(best.threshold))
	child := len(f.Values)
	f.Features[node], f.Children[node], f.Values[node] = float32(best.feature), float32(child), best.threshold
	f.Features, f.Children, f.Values = append(f.Features, 0, 0), append(f.Children, 0, 0), append(f.Values, 0, 0)
	g.grow(child, others[:best.others], known[:best.known], depth+1)
	g.grow(child+1, others[best.others:], known[best.known:], depth+1)
}

// drawCut cuts a random feature at a random place in its range.
func (g *grower) drawCut(others, known []int32) (c cut) {
	c.feature = g.stream.IntN(len(g.columns))
	column := g.columns[c.feature]
	least, most := extend(column, others, math.MaxInt32, math.MinInt32)
	least, most = extend(column, known, least, most)
	low, high := fromOrdinal(least), fromOrdinal(most)
	if c.threshold = low + float32(g.stream.Float64())*(high-low); low < high {
		c.others, c.known = countLower(column, others, ordinal(c.threshold)), countLower(column, known, ordinal(c.threshold))
	}
	return c
}

// extend widens a range to hold the values of some rows. Inlined, it and the next two would run out of registers.
//
//go:noinline
func extend(column, rows []int32, least, most int32) (_, _ int32) {
	for i, j := 0, len(rows)-1; i <= j; i, j = i+1, j-1 { // Two at a time wait half as long for the last result.
		a, b := column[rows[i]], column[rows[j]]
		least, most = min(least, min(a, b)), max(most, max(a, b))
	}
	return least, most
}

//go:noinline
func countLower(column, rows []int32, limit int32) (count int) {
	for _, row := range rows {
		count += kernel.OneIf(column[row] < limit)
	}
	return count
}

//go:noinline
func moveLowerFirst(column, rows []int32, limit int32) {
	lower := 0
	for i, row := range rows {
		rows[i], rows[lower] = rows[lower], row
		lower += kernel.OneIf(column[row] < limit)
	}
}

// impurity is Gini's, times the rows' weight.
func (g *grower) impurity(others, known int) float64 {
	a, b := g.knownWeight*float64(known), float64(others)
	return a * b / max(a+b, 1e-9)
}

// forest scores by a [model.Forest].
type forest struct {
	*model.Forest
	*view
	shares, columns []float32
	// nodes has the place of a row in each tree, and open lists the trees where that is no leaf yet.
	nodes, open []int
}

// next returns the child of an inner node that a row goes to.
func (f *forest) next(node int, row []float32) int {
	return int(f.Children[node]) + kernel.OneIf(row[int(f.Features[node])] >= f.Values[node])
}

// descend returns the leaf that a row reaches in each tree. It takes a step in all of them by turns, so that no load waits for another.
func (f *forest) descend(row []float32) (leaves []int) {
	nodes, open := f.nodes[:0], f.open[:0]
	for tree := range f.Trees {
		if nodes = append(nodes, tree); f.Children[tree] > 0 {
			open = append(open, tree)
		}
	}
	for f.nodes, f.open = nodes, open; len(open) > 0; {
		count := 0
		for _, tree := range open {
			node := f.next(nodes[tree], row)
			nodes[tree], open[count] = node, tree
			count += kernel.OneIf(f.Children[node] > 0)
		}
		open = open[:count]
	}
	return nodes
}

func (f *forest) score(dst []float32) {
	for row := range dst {
		var sum float32
		for _, leaf := range f.descend(f.Units.Row(row)) {
			sum += f.Values[leaf]
		}
		dst[row] = float32(math.Log(model.ForestFloor + float64(sum)/float64(f.Trees)))
	}
}

// excesses credits each tree's leaf to the features on the way there.
func (f *forest) excesses(row int) []float32 {
	clear(kernel.Resize(&f.shares, f.Units.Cols))
	for tree, leaf := range f.descend(f.Units.Row(row)) {
		for node := tree; node != leaf; node = f.next(node, f.Units.Row(row)) {
			f.shares[int(f.Features[node])] += f.Values[leaf]
		}
	}
	return f.byColumn(&f.columns, func(feature int) float32 { return f.shares[feature] })
}

func (f *forest) impute(cells []cell) { f.centre(cells) }
