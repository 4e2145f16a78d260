package report

import (
	"math"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/report/internal/figure"
)

func TestOnlyFiltersWithAPatternAreDrawn(t *testing.T) {
	shape, weights := figure.Shape{Width: 12, Height: 12, Channels: 3}, make([]float32, 12*12*3)
	for seed := range 20 {
		if kernel.Normal(weights, random.NewKey(uint64(seed))); hasPattern(weights, shape) {
			t.Errorf("noise %d counts as a pattern", seed)
		}
	}
	for i := range weights {
		weights[i] += float32(2 * math.Sin(2*float64(i/36)))
	}
	if !hasPattern(weights, shape) {
		t.Error("noisy stripes count as noise")
	}
}
