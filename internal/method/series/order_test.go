package series

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestEachGroupIsSplitInTimeAndNoRunIsJoined(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(1, 90), 1, 4), 1, 5).Draw(t, "lengths of runs")
		var runOf, groupOf []int
		o := &order{}
		for group, lengths := range groups {
			var runs [][]int
			for _, length := range lengths {
				run, first := make([]int, length), len(runOf)
				for i := range run {
					run[i], runOf, groupOf = first+i, append(runOf, first), append(groupOf, group)
				}
				runs = append(runs, run)
			}
			o.add(runs, group, len(groups))
		}
		parts := slices.Concat(o.earlier, o.later)
		if !slices.Equal(slices.Sorted(slices.Values(slices.Concat(parts...))), o.rows) {
			t.Fatal("a row is in both parts, or in none")
		}
		for _, run := range parts {
			if runOf[run[0]] != runOf[run[len(run)-1]] {
				t.Fatal("a window could cross a pause")
			}
		}
		for _, earlier := range o.earlier {
			for _, later := range o.later {
				if groupOf[earlier[0]] == groupOf[later[0]] && earlier[0] > later[0] {
					t.Fatal("a later row is trained on")
				}
			}
		}
	})
}
