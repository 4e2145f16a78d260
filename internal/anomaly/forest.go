package anomaly

import (
	"math"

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
	rows := others.Units.Rows + known.Units.Rows
	g := grower{
		forest:  &model.Forest{Trees: trees, Features: make([]float32, trees), Children: make([]float32, trees), Values: make([]float32, trees)},
		columns: kernel.NewMatrix(others.Units.Cols, rows), firstKnown: int32(others.Units.Rows),
		knownWeight: float64(others.Units.Rows) / float64(known.Units.Rows), stream: key.Stream(),
	}
	kernel.Copy(g.columns.ColRange(0, others.Units.Rows), others.Units.T())
	kernel.Copy(g.columns.ColRange(others.Units.Rows, rows), known.Units.T())
	list := make([]int32, rows)
	for tree := range trees {
		for i := range list {
			list[i] = int32(i)
		}
		g.grow(tree, list, known.Units.Rows, 0)
	}
	g.forest.Nodes = len(g.forest.Values)
	return g.forest
}

type grower struct {
	forest      *model.Forest
	columns     kernel.Matrix // a row for each feature
	firstKnown  int32
	knownWeight float64
	stream      random.Stream
}

// A cut sends left of some rows, of which known are known anomalies, to the first child.
type cut struct {
	feature, left, known int
	threshold            float32
}

// grow fills a node for some rows, which it reorders.
func (g *grower) grow(node int, rows []int32, known, depth int) {
	f, best, least := g.forest, cut{}, math.Inf(1)
	// Features that are constant here do not count as tried, up to a limit.
	const patience = 8
	wanted := int(math.Ceil(math.Sqrt(float64(g.columns.Rows))))
	for tried, drawn := 0, 0; 0 < known && known < len(rows) && depth < deepest && tried < wanted && drawn < patience*wanted; drawn++ {
		c := g.drawCut(rows)
		if c.left > 0 {
			tried++
		}
		if impurity := g.impurity(c.left, c.known) + g.impurity(len(rows)-c.left, known-c.known); min(c.left, len(rows)-c.left) >= leafRows && impurity < least {
			best, least = c, impurity
		}
	}
	if best.left == 0 {
		f.Values[node] = float32(g.knownWeight * float64(known) / (g.knownWeight*float64(known) + float64(len(rows)-known)))
		return
	}
	values, left, child := g.columns.Row(best.feature), 0, len(f.Values)
	for i, row := range rows {
		if values[row] < best.threshold {
			rows[i], rows[left], left = rows[left], row, left+1
		}
	}
	f.Features[node], f.Children[node], f.Values[node] = float32(best.feature), float32(child), best.threshold
	f.Features, f.Children, f.Values = append(f.Features, 0, 0), append(f.Children, 0, 0), append(f.Values, 0, 0)
	g.grow(child, rows[:left], best.known, depth+1)
	g.grow(child+1, rows[left:], known-best.known, depth+1)
}

// drawCut cuts a random feature at a random place in its range.
func (g *grower) drawCut(rows []int32) (c cut) {
	c.feature = g.stream.IntN(g.columns.Rows)
	values := g.columns.Row(c.feature)
	low, high := values[rows[0]], values[rows[0]]
	for _, row := range rows {
		if v := values[row]; v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	if c.threshold = low + float32(g.stream.Float64())*(high-low); low == high {
		return c
	}
	for _, row := range rows {
		below := int(math.Float32bits(values[row]-c.threshold) >> 31) // without a branch, which would be a guess
		if c.left += below; row >= g.firstKnown {
			c.known += below
		}
	}
	return c
}

// impurity is Gini's, times the rows' weight.
func (g *grower) impurity(rows, known int) float64 {
	a, b := g.knownWeight*float64(known), float64(rows-known)
	return a * b / max(a+b, 1e-9)
}

// forest scores by a [model.Forest].
type forest struct {
	*model.Forest
	*view
	shares, columns []float32
}

// walk returns the leaf that a row reaches in a tree. It calls visit, if not nil, with each feature on the way.
func (f *forest) walk(tree int, row []float32, visit func(feature int)) float32 {
	node := tree
	for f.Children[node] > 0 {
		feature, next := int(f.Features[node]), int(f.Children[node])
		if row[feature] >= f.Values[node] {
			next++
		}
		if node = next; visit != nil {
			visit(feature)
		}
	}
	return f.Values[node]
}

func (f *forest) score(dst []float32) {
	for row := range dst {
		var sum float32
		for tree := range f.Trees {
			sum += f.walk(tree, f.Units.Row(row), nil)
		}
		dst[row] = float32(math.Log(model.ForestFloor + float64(sum)/float64(f.Trees)))
	}
}

// excesses credits each tree's leaf to the features on the way there.
func (f *forest) excesses(row int) []float32 {
	clear(kernel.Resize(&f.shares, f.Units.Cols))
	for tree := range f.Trees {
		leaf := f.walk(tree, f.Units.Row(row), nil)
		f.walk(tree, f.Units.Row(row), func(feature int) { f.shares[feature] += leaf })
	}
	return f.byColumn(&f.columns, func(feature int) float32 { return f.shares[feature] })
}

func (f *forest) impute(cells []cell) { f.centre(cells) }
