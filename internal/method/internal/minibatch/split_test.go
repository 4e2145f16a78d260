package minibatch

import (
	"slices"
	"testing"

	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/rows"
)

func TestHeldOutRowsAreNotTrainedOnAndCostNoLabel(t *testing.T) {
	labels := slices.Repeat([]int32{-1}, 100)
	copy(labels, []int32{0, 1, 0, 1, 0, 1})
	data := &method.Data{Rows: rows.Of(kernel.NewMatrix(100, 4), labels), Copies: func() rows.Copies { return nil }}
	split := NewSplit(&driver.Run{}, data, 15)
	if all := slices.Sorted(slices.Values(slices.Concat(split.Trained, split.HeldOut))); len(split.HeldOut) != 15 || !slices.Equal(all, rows.Range(0, 100)) {
		t.Errorf("%d rows are held out, and the two parts hold %v", len(split.HeldOut), all)
	}
	if slices.Min(split.HeldOut) < 6 {
		t.Errorf("a labelled row is among %v", split.HeldOut)
	}
}
