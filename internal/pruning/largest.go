package pruning

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
)

// magnitude orders values by their size, and is zero for zero alone.
func magnitude(x float32) uint32 { return math.Float32bits(x) << 1 }

// A score's class is its leading bits.
const (
	classShift = 18
	classes    = 1 << (32 - classShift)
)

// keepLargest clears the values in the pieces but for count of them: those whose
// scores are largest in magnitude and not zero, and of equal ones the first. It
// returns how many it kept. Sorting a million scores would be slow, so it counts
// them by class, and sorts one class.
func keepLargest(pool *parallel.Pool, pieces []network.Span, values, scores []float32, count int) (kept int) {
	sizes, borders := make([][classes]int32, pool.Threads()), make([][]int, len(pieces))
	pool.Run(len(pieces), func(worker, i int) {
		own := &sizes[worker]
		for _, score := range pieces[i].Of(scores) {
			own[magnitude(score)>>classShift]++
		}
	})
	border := uint32(classes - 1)
	for ; border > 0; border-- {
		size := 0
		for worker := range sizes {
			size += int(sizes[worker][border])
		}
		if kept+size > count {
			break
		}
		kept += size
	}
	pool.Run(len(pieces), func(_, i int) { borders[i] = clearBelow(border, pieces[i], values, scores) })
	rest := slices.Concat(borders...)
	slices.SortFunc(rest, func(a, b int) int { return cmp.Or(cmp.Compare(magnitude(scores[b]), magnitude(scores[a])), a-b) })
	room := min(max(count-kept, 0), len(rest))
	for _, i := range rest[room:] {
		values[i] = 0
	}
	return kept + room
}

// clearBelow clears the values whose scores are zero or of a lower class, and lists the others of that class.
// It works on bits, since a branch on the scores could not be predicted.
func clearBelow(class uint32, piece network.Span, values, scores []float32) (border []int) {
	least, values := max(class<<classShift, 1), piece.Of(values)
	end := uint64(class+1)<<classShift - uint64(least)
	for i, score := range piece.Of(scores) {
		above := uint64(magnitude(score)) - uint64(least)
		if above < end {
			border = append(border, piece.Start+i)
		}
		values[i] = math.Float32frombits(math.Float32bits(values[i]) &^ uint32(above>>32))
	}
	return border
}
