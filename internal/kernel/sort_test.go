package kernel_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
)

func TestSortAgreesWithTheStandardOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, infinity := rapid.IntRange(0, 400).Draw(t, "count"), float32(math.Inf(1))
		values := rapid.SliceOfN(rapid.Float32Range(-infinity, infinity), count, count).Draw(t, "values")
		want := slices.Sorted(slices.Values(values))
		if kernel.Sort(values); !slices.Equal(values, want) {
			t.Fatalf("got %v, want %v", values, want)
		}
	})
}
