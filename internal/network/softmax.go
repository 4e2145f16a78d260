package network

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// softmax turns each row of logits into probabilities.
func softmax(logits []float32, classes int) {
	for row := range slices.Chunk(logits, classes) {
		subtractLargest(row)
	}
	kernel.Exp(logits, 1, logits)
	for row := range slices.Chunk(logits, classes) {
		sum := sumOf(row)
		for j := range row {
			row[j] /= sum
		}
	}
}

// subtractLargest keeps exponentials from overflowing. A NaN makes the whole row NaN.
func subtractLargest(row []float32) {
	largest := slices.Max(row)
	for j := range row {
		row[j] -= largest
	}
}

func sumOf(row []float32) (sum float32) {
	for _, x := range row {
		sum += x
	}
	return sum
}

// CrossEntropy returns the softmax cross-entropy of logits, which are row-major
// without gaps, summed over the rows that have a label. It replaces logits by
// scale times that sum's gradient. smoothing is the share of each label's weight
// that is spread over all classes.
func CrossEntropy(logits kernel.Matrix, labels []int32, scale, smoothing float32) (sum float64) {
	// Probabilities below this would make denormal products further back.
	const negligible = 1e-12
	spread, all := smoothing/float32(logits.Cols), logits.Data[:logits.Rows*logits.Cols]
	for i, label := range labels[:logits.Rows] {
		if row := logits.Row(i); label != NoLabel {
			subtractLargest(row)
			sum -= float64((1-smoothing)*row[label] + spread*sumOf(row))
		}
	}
	kernel.Exp(all, 1, all)
	product := 1.0 // of the rows' totals, since one logarithm costs as much as twenty products
	for i, label := range labels[:logits.Rows] {
		row := logits.Row(i)
		if label == NoLabel {
			clear(row)
			continue
		}
		total := sumOf(row)
		if product *= float64(total); product > 1e250 {
			sum, product = sum+math.Log(product), 1
		}
		gain, offset := scale/total, scale*(negligible-spread)
		for j, e := range row {
			row[j] = gain*e + offset
		}
		row[label] -= scale * (1 - smoothing)
	}
	return sum + math.Log(product)
}
