package anomaly

import (
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

func TestOnlyGrossOutliersAreScreenedOut(t *testing.T) {
	for seed := range 20 {
		values := kernel.NewMatrix(6, 50)
		kernel.Normal(values.Data, random.NewKey(uint64(seed)))
		if kept := withoutOutliers(values).Cols; kept < 49 {
			t.Errorf("%d of 50 normal rows remain", kept)
		}
		values.Row(1)[7], values.Row(1)[8], values.Row(4)[30] = 20, 20, 30
		if kept := withoutOutliers(values); kept.Cols < 46 || slices.Max(kept.Data) >= 20 {
			t.Errorf("%d rows remain, with values up to %v", kept.Cols, slices.Max(kept.Data))
		}
	}
}
