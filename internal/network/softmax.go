package network

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// softmax turns logits into probabilities, and returns the log of the sum of their exponentials.
func softmax(row []float32) float64 {
	largest := slices.Max(row)
	for j := range row {
		row[j] -= largest
	}
	kernel.Exp(row, 1, row)
	var sum float32
	for _, x := range row {
		sum += x
	}
	for j := range row {
		row[j] /= sum
	}
	return float64(largest) + math.Log(float64(sum))
}

// CrossEntropy returns the softmax cross-entropy of logits, summed over the rows
// that have a label, and replaces logits by scale times that sum's gradient.
// smoothing is the share of each label's weight that is spread over all classes.
func CrossEntropy(logits kernel.Matrix, labels []int32, scale, smoothing float32) (sum float64) {
	// Probabilities below this would make denormal products further back.
	const negligible = 1e-12
	spread := smoothing / float32(logits.Cols)
	for i := range logits.Rows {
		row, label := logits.Row(i), labels[i]
		if label == NoLabel {
			clear(row)
			continue
		}
		expected := float64((1 - smoothing) * row[label])
		for _, z := range row {
			expected += float64(spread * z)
		}
		sum += softmax(row) - expected
		for j, p := range row {
			row[j] = scale * (p + negligible - spread)
		}
		row[label] -= scale * (1 - smoothing)
	}
	return sum
}
