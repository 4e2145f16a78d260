package random_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/evoae/evoae/internal/random"
)

func Example() {
	const generation, individual = 12, 3
	first := random.NewKey(1).With(generation, individual).Stream()
	again := random.NewKey(1).With(generation).With(individual).Stream()
	fmt.Println(first.Uint64() == again.Uint64())
	// Output: true
}

func TestStreamIsSplitMix64(t *testing.T) {
	stream := random.Key(1234567).Stream()
	for _, want := range []uint64{6457827717110365317, 3203168211198807973, 9817491932198370423} {
		if got := stream.Uint64(); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestPathsGiveDistinctKeys(t *testing.T) {
	const side = 30
	seen := map[random.Key]bool{}
	for i := range side * side * side {
		seed := random.NewKey(uint64(i % side))
		seen[seed], seen[seed.With(i/side%side)], seen[seed.With(i/side%side, i/side/side)] = true, true, true
	}
	if want := side + side*side + side*side*side; len(seen) != want {
		t.Errorf("%d keys for %d paths", len(seen), want)
	}
}

func TestPermutationsAreEquallyLikely(t *testing.T) {
	const trials = 60_000
	stream, counts := random.NewKey(0).Stream(), map[[3]int]float64{}
	for range trials {
		var order [3]int
		stream.Permute(order[:])
		counts[order]++
	}
	for order, count := range counts {
		if len(counts) != 6 || math.Abs(count-trials/6) > 400 {
			t.Errorf("%v came %v times, among %d orders", order, count, len(counts))
		}
	}
}
