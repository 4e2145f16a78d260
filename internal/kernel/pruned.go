package kernel

import "slices"

// Pruned is a weight matrix that is mostly zeros, prepared for products that skip them.
type Pruned struct {
	// For many rows, the transpose is the sparse left factor of Cᵀ = Bᵀ·Aᵀ.
	transposed Sparse

	// For one row, each lane of a vector sums one output. A slot names a window
	// of neighbouring inputs by its offset, and gives each lane one pick from the
	// window and a weight, which is zero if the lane has nothing there. A bundle
	// of vectors takes its slots in turn, for that bundle's number of steps.
	steps, offsets []int32
	picks          []uint8
	weights        []float32
	// order gives each lane its output. Neighbours have about as many weights, so few lanes idle.
	order []int32
}

const (
	// bundleVectors is how many sums must be under way to hide a multiply-add's latency.
	bundleVectors = 4
	// prunedDensity is the share of non-zeros above which dense products are faster.
	prunedDensity = 0.3
)

// NewPruned prepares the row-major weights, or returns nil if they are better left dense.
func NewPruned(weights Matrix) *Pruned {
	nonZeros := 0
	for i := range weights.Rows {
		for _, w := range weights.Row(i) {
			nonZeros += isNonZero(w)
		}
	}
	var list Sparse
	if weights.Rows < 2*active.lanes || float64(nonZeros) > prunedDensity*float64(weights.Rows*weights.Cols) || !list.Fill(weights, 1) {
		return nil
	}
	p := new(Pruned)
	p.transposed.FillTransposed(&list)
	width := bundleVectors * active.lanes
	outputs := make([][]entry, weights.Cols)
	p.transposed.eachList(func(output, firstInput int, list []entry) {
		for _, e := range list {
			outputs[output] = append(outputs[output], entry{e.column + uint32(firstInput), e.value})
		}
	})
	for output := range weights.Cols {
		p.order = append(p.order, int32(output))
	}
	slices.SortStableFunc(p.order, func(a, b int32) int { return len(outputs[b]) - len(outputs[a]) })
	for bundle := range slices.Chunk(p.order, width) {
		lanes := make([][]entry, width)
		for lane, output := range bundle {
			lanes[lane] = outputs[output]
		}
		p.addBundle(lanes, weights.Rows)
	}
	p.weights = append(Floats(len(p.weights))[:0], p.weights...)
	return p
}

// addBundle adds slots until the outputs' lists are used up.
func (p *Pruned) addBundle(outputs [][]entry, inputs int) {
	steps := int32(0)
	for more := true; more; steps++ {
		more = false
		for v := range bundleVectors {
			more = p.addSlot(outputs[v*active.lanes:][:active.lanes], inputs) || more
		}
	}
	p.steps = append(p.steps, steps)
}

// addSlot starts a window at the earliest input that any lane waits for, so that
// each output still gets its terms in order.
func (p *Pruned) addSlot(lanes [][]entry, inputs int) (more bool) {
	offset := max(0, inputs-active.window)
	for _, list := range lanes {
		if len(list) > 0 {
			offset = min(offset, int(list[0].column))
		}
	}
	p.offsets = append(p.offsets, int32(offset))
	for i, list := range lanes {
		taken := entry{column: uint32(offset)}
		if len(list) > 0 && int(list[0].column) < offset+active.window {
			taken, lanes[i] = list[0], list[1:]
		}
		p.picks, p.weights = append(p.picks, uint8(int(taken.column)-offset)), append(p.weights, taken.value)
		more = more || len(lanes[i]) > 0
	}
	return more
}

func (p *Pruned) multiplyRow(t *tile, s *scratch) {
	if t.k != p.transposed.cols || t.n != p.transposed.rows {
		panic("kernel: the pruned matrix does not fit")
	}
	sums := Resize(&s.b, len(p.steps)*bundleVectors*active.lanes)
	c, start, stride := t.c, t.start, t.startCol
	for lane, output := range p.order {
		sums[lane] = start[int(output)*stride]
	}
	active.windows(sums, t.a, p.steps, p.offsets, p.picks, p.weights)
	for lane, output := range p.order {
		c[output] = sums[lane]
	}
}

// PrunedRows returns how many of rows the next product with a Pruned should take.
func PrunedRows(rows int) int {
	const fewestTogether = 8
	if rows < fewestTogether {
		return 1
	}
	return min(rows, sparseWidth)
}
