package anomaly_test

import (
	"fmt"

	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/model"
)

// Of 99 normal rows, the highest is passed by one fresh row in a hundred.
func ExampleSetTail() {
	var scores []float32
	for i := range 99 {
		scores = append(scores, float32(i+1))
	}
	var c model.Calibration
	anomaly.SetTail(&c, scores, model.HeldOut)
	fmt.Printf("%.0f %.2f\n", anomaly.Threshold(&c.Tail, 0.01), anomaly.Probability(&c.Tail, 90))
	// Output: 99 0.10
}
