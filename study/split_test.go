package study

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/random"
)

func TestPartsNeverShareARow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(1, 60).Draw(t, "rows")
		count := rapid.IntRange(0, 25)
		s := &Study{TrainRows: count.Draw(t, "train"), TestRows: count.Draw(t, "test"), ValidationRows: count.Draw(t, "validation")}
		swept := rapid.Bool().Draw(t, "swept")
		if swept {
			s.Methods = []Method{{Sweep: Sweep{"code": {1, 2}}}}
		}
		var classes []string
		if rapid.Bool().Draw(t, "stratified") {
			classes = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", ""}), rows, rows).Draw(t, "classes")
		}
		parts, err := s.split(newUrn(rows, classes, random.NewKey(rapid.Uint64().Draw(t, "seed"))), nil)
		if err != nil {
			if rows >= 3 && s.TrainRows+s.TestRows+s.ValidationRows == 0 {
				t.Fatal(err)
			}
			return
		}
		all := slices.Sorted(slices.Values(slices.Concat(parts.Train, parts.Validation, parts.Test)))
		switch n := len(all); {
		case len(slices.Compact(all)) != n, s.TrainRows == 0 && n != rows:
			t.Fatalf("rows are shared or lost: %v", parts)
		case len(parts.Train) == 0, len(parts.Test) == 0, swept && len(parts.Validation) == 0:
			t.Fatalf("a part is empty: %v", parts)
		case s.TrainRows > 0 && len(parts.Train) != s.TrainRows, s.TestRows > 0 && len(parts.Test) != s.TestRows:
			t.Fatalf("a part has the wrong size: %v", parts)
		}
	})
}

func TestStratifyKeepsTheShareOfARareClass(t *testing.T) {
	classes := make([]string, 200)
	for i := range classes {
		classes[i] = fmt.Sprint(i < 10)
	}
	for seed := range uint64(20) {
		parts, _ := (&Study{}).split(newUrn(len(classes), classes, random.NewKey(seed)), nil)
		if rare, _ := slices.BinarySearch(parts.Test, 10); rare != 2 {
			t.Fatalf("seed %d: %d of the 10 rare rows are among the 40 test rows", seed, rare)
		}
	}
}
