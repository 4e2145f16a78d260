package rows

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

func noiseImages(r *rapid.T, count int) (*feature.Image, kernel.Matrix, Draw) {
	shape := &feature.Image{Height: rapid.IntRange(1, 20).Draw(r, "height"), Width: rapid.IntRange(1, 20).Draw(r, "width"), Channels: rapid.IntRange(1, 3).Draw(r, "channels")}
	images, key := kernel.NewMatrix(count, shape.Size()), random.NewKey(rapid.Uint64().Draw(r, "seed"))
	kernel.Normal(images.Data, key)
	return shape, images, Draw{Key: key.With(1)}
}

func TestADefectLiesWhereItsTargetSays(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		shape, images, draw := noiseImages(r, 40)
		var b Batch
		Marred{Of(images, nil), shape}.Gather(&b, Range(0, images.Rows), draw)
		for i, v := range b.Input.Data {
			if cover := b.Target.Data[i/shape.Channels]; cover < 0 || cover > 1 || cover == 0 && v != images.Data[i] || !kernel.Finite(float64(v)) {
				r.Fatalf("value %d went from %v to %v under a cover of %v", i, images.Data[i], v, cover)
			}
		}
		if slices.Equal(b.Input.Data, images.Data) {
			r.Fatal("nothing was painted")
		}
	})
}

func TestEveryOtherImageIsInvertedAndAllAreStandardised(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		shape, images, draw := noiseImages(r, 3)
		var b Batch
		mean := []float32{1, 2, 3}[:shape.Channels]
		Standardised{Altered{Of(images, nil), Invert(0.5)}, mean, 4}.Gather(&b, Range(0, images.Rows), draw)
		for i, v := range images.Data {
			if b.Target.Data[i/images.Cols] == 1 {
				v = 1 - v
			}
			if want := 4 * (v - mean[i%shape.Channels]); math.Abs(float64(b.Input.Data[i]-want)) > 1e-5 || !slices.Equal(b.Target.Data, []float32{1, 0, 1}) {
				r.Fatalf("value %d is %v, not %v, with the targets %v", i, b.Input.Data[i], want, b.Target.Data)
			}
		}
	})
}

func TestBlurSpreadsAPointEvenlyWithinItsChannel(t *testing.T) {
	const side, middle = 27, 13
	shape := &feature.Image{Height: side, Width: side, Channels: 2}
	for seed := range 20 {
		image := make([]float32, shape.Size())
		image[2*(middle*side+middle)] = 1
		Blur(shape, 0)(image, make([]float32, len(image)), random.NewKey(uint64(seed)))
		var sum, down, across float64
		for i := 0; i < len(image); i += 2 {
			v, y, x := float64(image[i]), float64(i/2/side-middle), float64(i/2%side-middle)
			sum, down, across = sum+v, down+v*y*y, across+v*x*x
		}
		if math.Abs(sum-1) > 1e-5 || math.Abs(down-across) > 1e-4 || down < 0.49 || down > 6.01 {
			t.Errorf("a point became %v in all, with the variances %v and %v", sum, down, across)
		}
	}
}
