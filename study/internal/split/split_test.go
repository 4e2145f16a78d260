package split

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
)

func TestPartsShareNeitherARowNorItsCopies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, count := rapid.IntRange(1, 60).Draw(t, "rows"), rapid.IntRange(0, 25)
		sizes := Sizes{count.Draw(t, "train"), count.Draw(t, "validation"), count.Draw(t, "test"), rapid.Bool().Draw(t, "swept")}
		source := Source{Rows: rows, Key: random.NewKey(rapid.Uint64().Draw(t, "seed"))}
		values := rapid.SliceOfN(rapid.IntRange(0, rapid.SampledFrom([]int{10, 1e9}).Draw(t, "most")), rows, rows).Draw(t, "values")
		for _, value := range values {
			source.First = append(source.First, int32(slices.Index(values, value)))
		}
		distinct := len(slices.Compact(slices.Sorted(slices.Values(values))))
		if rapid.Bool().Draw(t, "stratified") {
			source.Classes = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", ""}), rows, rows).Draw(t, "classes")
		}
		parts, err := Draw(sizes, source)
		if err != nil {
			if distinct >= 3 && sizes.Train+sizes.Test+sizes.Validation == 0 {
				t.Fatal(err)
			}
			return
		}
		checkParts(t, parts, sizes, values, distinct)
	})
}

func checkParts(t *rapid.T, parts Parts, sizes Sizes, values []int, distinct int) {
	sides, used := map[int]int{}, 0
	for side, part := range [][]int{parts.Train, parts.Validation, parts.Test} {
		wanted := []int{sizes.Train, sizes.Validation, sizes.Test}[side]
		if wanted > 0 && len(part) != wanted || len(part) == 0 && (side != 1 || sizes.Validate) || len(slices.Compact(slices.Clone(part))) < len(part) {
			t.Fatalf("a part has the wrong size: %v", parts)
		}
		for _, row := range part {
			if other, seen := sides[values[row]]; seen && other != side {
				t.Fatalf("the value %d is on two sides: %v", values[row], parts)
			}
			sides[values[row]], used = side, used+1
		}
	}
	if sizes.Train == 0 && (len(sides) != distinct || distinct == len(values) && used != distinct) {
		t.Fatalf("rows are lost: %v", parts)
	}
}

func TestOneMuchRepeatedRowLeavesOthersToTrainOn(t *testing.T) {
	source := Source{Rows: 1000, First: make([]int32, 1000)}
	for row := range 100 {
		source.First[row] = int32(row)
	}
	for seed := range uint64(20) {
		source.Key = random.NewKey(seed)
		if parts := must.Get(Draw(Sizes{}, source))(t); len(parts.Test) != 20 || len(parts.Train) != 980 {
			t.Fatalf("seed %d: %d rows train and %d test", seed, len(parts.Train), len(parts.Test))
		}
	}
}

func TestStratifyKeepsTheShareOfARareClass(t *testing.T) {
	classes := make([]string, 200)
	for i := range classes {
		classes[i] = fmt.Sprint(i < 10)
	}
	for seed := range uint64(20) {
		parts := must.Get(Draw(Sizes{}, Source{Rows: len(classes), Classes: classes, Key: random.NewKey(seed)}))(t)
		if rare, _ := slices.BinarySearch(parts.Test, 10); rare != 2 {
			t.Fatalf("seed %d: %d of the 10 rare rows are among the 40 test rows", seed, rare)
		}
	}
}
