package codec

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

func TestABeamKeepsTheLowestScores(t *testing.T) {
	var b beam
	rapid.Check(t, func(t *rapid.T) {
		scores, count := kernel.NewMatrix(rapid.IntRange(1, beamWidth).Draw(t, "members"), network.Centres), rapid.IntRange(1, beamWidth).Draw(t, "count")
		kernel.Normal(scores.Data, random.NewKey(rapid.Uint64().Draw(t, "seed")))
		for i := range scores.Rows { // One centre suits all members.
			scores.Row(i)[7] -= 2
		}
		original := slices.Clone(scores.Data)
		var got []float32
		for _, c := range b.best(scores, count) {
			got = append(got, original[c.Index()])
		}
		slices.Sort(got)
		if slices.Sort(original); !slices.Equal(got, original[:count]) {
			t.Fatalf("kept %v, not %v", got, original[:count])
		}
	})
}
