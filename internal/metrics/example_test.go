package metrics_test

import (
	"fmt"

	"github.com/evoae/evoae/internal/metrics"
)

// The rows and figures are those of scikit-learn's manual.
func ExampleRanking() {
	r := metrics.NewRanking([]float32{0.1, 0.4}, []float32{0.35, 0.8})
	fmt.Printf("%.2f %.2f %+v\n", r.ROCAUC(), r.AveragePrecision(), r.At(0.5))
	// Output: 0.75 0.83 {Recall:0.5 FalseAlarms:0 Precision:1}
}

func ExampleConfusion() {
	c := metrics.NewConfusion(2)
	c.AddScores([]int32{0, 0, 1, -1}, []float32{0.9, 0.1, 0.2, 0.8, 0.3, 0.7, 1, 0})
	c.Add(-1, 1)
	fmt.Printf("%d %v %v %v %.2f\n", c.Rows(), c.Matrix(), c.Accuracy(), c.Recall(0), c.Precision(1))
	// Output: 4 [[1 1] [0 1]] 0.5 0.5 0.33
}
