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

// CrossEntropy is the loss of a softmax classifier.
type CrossEntropy struct {
	// Smoothing is the share of each label's weight that is spread over all classes.
	Smoothing float32
	// ClassWeights, if not nil, weighs each row by its class.
	ClassWeights []float32
}

// SumAndDelta returns the loss of logits, which are row-major without gaps, summed
// over the rows that have a label. It replaces logits by scale times that sum's gradient.
func (c CrossEntropy) SumAndDelta(logits kernel.Matrix, labels []int32, scale float32) (sum float64) {
	// Probabilities below this would make denormal products further back.
	const negligible = 1e-12
	spread, all := c.Smoothing/float32(logits.Cols), logits.Data[:logits.Rows*logits.Cols]
	for i, label := range labels[:logits.Rows] {
		if row := logits.Row(i); label != NoLabel {
			subtractLargest(row)
			sum -= float64(c.weight(label) * ((1-c.Smoothing)*row[label] + spread*sumOf(row)))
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
		total, weight := sumOf(row), c.weight(label)
		if weight != 1 {
			sum += float64(weight) * math.Log(float64(total))
		} else if product *= float64(total); product > 1e250 {
			sum, product = sum+math.Log(product), 1
		}
		weight *= scale
		gain, offset := weight/total, weight*(negligible-spread)
		for j, e := range row {
			row[j] = gain*e + offset
		}
		row[label] -= weight * (1 - c.Smoothing)
	}
	return sum + math.Log(product)
}

func (c CrossEntropy) weight(label int32) float32 {
	if c.ClassWeights == nil {
		return 1
	}
	return c.ClassWeights[label]
}
