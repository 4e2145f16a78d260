package rows

import (
	"math"
	"slices"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

func TestCropsContinueAsInAMirror(t *testing.T) {
	c := Cropped{Image: &feature.Image{Height: 2, Width: 3, Channels: 2}, Height: 2, Width: 3}
	image, got := []float32{1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6}, make([]float32, 12)
	for _, want := range []struct {
		top, left int
		flip      bool
		pixels    []float32
	}{
		{0, 0, true, []float32{3, 2, 1, 6, 5, 4}}, {0, -2, false, []float32{2, 1, 1, 5, 4, 4}},
		{1, 2, false, []float32{6, 6, 5, 6, 6, 5}}, {-1, 1, true, []float32{3, 3, 2, 3, 3, 2}},
	} {
		c.cut(got, image, want.top, want.left, want.flip)
		for i, pixel := range want.pixels {
			if got[2*i] != pixel || got[2*i+1] != -pixel {
				t.Errorf("%+v: got %v", want, got)
				break
			}
		}
	}
}

func TestEachCropComesFromItsImage(t *testing.T) {
	images := kernel.View(slices.Concat(slices.Repeat([]float32{1}, 25), slices.Repeat([]float32{2}, 25)), 2, 25)
	var b Batch
	Cropped{Source: Of(images, nil), Image: &feature.Image{Height: 5, Width: 5, Channels: 1}, Height: 1, Width: 2, Reach: 1, Each: 2}.Gather(&b, []int{1, 0}, Draw{})
	if want := []float32{2, 2, 2, 2, 1, 1, 1, 1}; !slices.Equal(b.Input.Data, want) || b.Target.Rows != 4 {
		t.Errorf("got %v", b.Input.Data)
	}
}

func TestCorruptedRowsSpanTheStrengths(t *testing.T) {
	const count, width = 200, 400
	var b Batch
	Corrupted{Source: Of(kernel.NewMatrix(count, width), nil), Strongest: 2}.Gather(&b, Range(0, count), Draw{Key: random.NewKey(1)})
	var strengths []float64
	for i := range count {
		strengths = append(strengths, math.Sqrt(kernel.Dot(b.Input.Row(i), b.Input.Row(i))/width))
	}
	if slices.Sort(strengths); strengths[0] > 0.1 || math.Abs(strengths[count/2]-1) > 0.2 || math.Abs(strengths[count-1]-2) > 0.2 || slices.Max(b.Target.Data) != 0 {
		t.Errorf("the strengths run from %g over %g to %g", strengths[0], strengths[count/2], strengths[count-1])
	}
}
