package rows

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/random"
	"pgregory.net/rapid"
)

func TestShiftsMoveWholePixels(t *testing.T) {
	image := &feature.Image{Height: 2, Width: 3, Channels: 2}
	src, got := []float32{1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6}, make([]float32, 12)
	for direction, want := range map[move][]float32{
		{0, -1}: {4, 5, 6, 4, 5, 6}, {0, 1}: {1, 2, 3, 1, 2, 3}, {-1, 0}: {2, 3, 3, 5, 6, 6}, {1, 0}: {1, 1, 2, 4, 4, 5}, {1, -1}: {4, 4, 5, 4, 4, 5},
	} {
		shiftImage(got, src, image, direction)
		for i, pixel := range want {
			if got[2*i] != pixel || got[2*i+1] != -pixel {
				t.Fatalf("direction %v gives %v, want pixels %v", direction, got, want)
			}
		}
	}
}

func TestNoiseDisturbsTheInputAlone(t *testing.T) {
	var b Batch
	Noisy{Of(kernel.NewMatrix(50, 40), nil), 0.5}.Gather(&b, Range(0, 50), Draw{Key: 1})
	if deviation := math.Sqrt(kernel.Dot(b.Input.Data, b.Input.Data) / 2000); math.Abs(deviation-0.5) > 0.03 || kernel.Dot(b.Target.Data, b.Target.Data) != 0 {
		t.Errorf("the input's noise is %v, and the target is %v", deviation, b.Target.Data)
	}
}

func TestEachEpochHasEveryRowInItsOwnOrder(t *testing.T) {
	sampler := Epochs(1, Range(10, 20), 4)
	var epochs [2][]int
	for step := range 6 {
		epochs[step/3] = append(epochs[step/3], sampler.Rows(step)...)
	}
	if slices.Equal(epochs[0], epochs[1]) || !slices.Equal(slices.Sorted(slices.Values(epochs[1])), Range(10, 20)) {
		t.Errorf("two epochs have %v", epochs)
	}
}

func TestCopiesStayOnOneSideOfEveryFold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 30), func(i int) float32 { return float32(i) }), 1, 200).Draw(t, "rows")
		order, tested := Shuffled(len(values), random.Key(rapid.Uint64().Draw(t, "key"))), map[int]bool{}
		for _, fold := range Folds(order, Of(kernel.View(values, len(values), 1), nil).Copies(nil), rapid.IntRange(2, 5).Draw(t, "folds")) {
			if all := slices.Sorted(slices.Values(slices.Concat(fold.Trained, fold.HeldOut))); !slices.Equal(all, Range(0, len(values))) {
				t.Fatalf("a fold has the rows %v", all)
			}
			for _, row := range fold.HeldOut {
				if tested[row] || slices.ContainsFunc(fold.Trained, func(other int) bool { return values[other] == values[row] }) {
					t.Fatalf("row %d is held out twice, or a copy is trained on", row)
				}
				tested[row] = true
			}
		}
	})
}

func TestAVeryCommonRowLeavesOthersToHoldOut(t *testing.T) {
	values := make([]float32, 1000)
	kernel.Normal(values[700:], 1)
	if parts := Partition(Shuffled(1000, 1), Of(kernel.View(values, 1000, 1), nil).Copies(nil), 150); len(parts[0]) != 150 || slices.Min(parts[0]) < 700 {
		t.Errorf("the held-out rows are %v", parts[0])
	}
}

func TestALargeTableIsScaledAsItIsGathered(t *testing.T) {
	const width = 512
	values := make([]float32, HeldValues+width)
	kernel.Normal(values, 1)
	table := must.Get(feature.FromMatrix(values, width))(t)
	schema := must.Get(feature.Fit(table.Slice(0, 100), feature.Options{}))(t)
	set, list := must.Get(Scale(nil, schema, table))(t), []int{table.Len() - 1, 0, 77}
	var b Batch
	if set.Gather(&b, list, Draw{}); set.scaled != nil || !slices.Equal(b.Target.Data, must.Get(schema.Transform(table.Select(list)))(t).Values) {
		t.Error("the table is held twice, or its rows differ")
	}
}

func TestGapsAreMarkedWhereverTheirRowsGo(t *testing.T) {
	table := must.Get(feature.FromRows([][]float64{{1, 2}, {math.NaN(), 3}, {4, math.NaN()}, {5, 7}}))(t)
	set := must.Get(Scale(nil, must.Get(feature.Fit(table, feature.Options{}))(t), table))(t)
	var b Batch
	if set.Subset([]int{3, 2, 1}).Gather(&b, []int{2, 0, 1}, Draw{}); !slices.Equal(b.Known, []float32{0, 1, 1, 1, 1, 0}) {
		t.Errorf("the known values are %v", b.Known)
	}
}
