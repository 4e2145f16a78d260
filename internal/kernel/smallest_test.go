package kernel_test

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
)

func TestSmallestAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float32(), 1, 300).Draw(t, "values")
		list, order := make([]kernel.Ranked, len(values)), make([]int, len(values))
		for i := range values {
			values[i] += 0 // Minus zero would rank below zero.
			list[i], order[i] = kernel.Rank(values[i], i), i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
		k := rapid.IntRange(1, len(values)).Draw(t, "k")
		slices.Sort(kernel.Smallest(list, k)[:k-1])
		slices.Sort(list[k:])
		for i, r := range list {
			if r.Index() != order[i] || r.Value() != values[order[i]] {
				t.Fatalf("place %d holds %v of index %d, want index %d", i, r.Value(), r.Index(), order[i])
			}
		}
	})
}
