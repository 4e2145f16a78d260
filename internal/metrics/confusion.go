// Package metrics compares predicted classes and anomaly scores with labels.
package metrics

import (
	"math"
	"slices"
)

// maxMatrixClasses is the most classes for which every pair is counted.
const maxMatrixClasses = 1000

// Confusion counts rows by their true and their predicted class.
type Confusion struct {
	rows, right              int
	actual, predicted, found []int // by class
	matrix                   []int
}

// NewConfusion returns empty counts for some classes.
func NewConfusion(classes int) *Confusion {
	c := &Confusion{actual: make([]int, classes), predicted: make([]int, classes), found: make([]int, classes)}
	if classes <= maxMatrixClasses {
		c.matrix = make([]int, classes*classes)
	}
	return c
}

// Likeliest returns the class with the highest score, the first among equals.
func Likeliest(scores []float32) (class int) {
	// Comparing integers in the scores' order needs no branch, which would often be mispredicted.
	best := int64(math.MinInt64)
	for i, score := range scores {
		bits := int32(math.Float32bits(score))
		best = max(best, int64((bits&math.MaxInt32^bits>>31)-bits>>31)<<32|int64(^uint32(i)))
	}
	return int(^uint32(best))
}

// Add counts one row. A negative truth is a label that is none of the classes,
// so the prediction is wrong.
func (c *Confusion) Add(truth, predicted int) {
	c.rows++
	c.predicted[predicted]++
	if truth < 0 {
		return
	}
	c.actual[truth]++
	if c.matrix != nil {
		c.matrix[truth*len(c.actual)+predicted]++
	}
	if truth == predicted {
		c.right++
		c.found[truth]++
	}
}

// AddScores counts rows that each have a score for every class, such as
// probabilities or logits. It passes over rows whose label is negative.
func (c *Confusion) AddScores(labels []int32, scores []float32) {
	classes := len(c.actual)
	for row, label := range labels {
		if label >= 0 {
			c.Add(int(label), Likeliest(scores[row*classes:][:classes]))
		}
	}
}

// Rows returns the number of rows counted.
func (c *Confusion) Rows() int { return c.rows }

// Accuracy returns the share of rows that were predicted right.
func (c *Confusion) Accuracy() float64 { return share(c.right, c.rows) }

// Support returns the number of rows of a class.
func (c *Confusion) Support(class int) int { return c.actual[class] }

// Recall returns the share of a class's rows that were predicted as it, or 0 if it has none.
func (c *Confusion) Recall(class int) float64 { return share(c.found[class], c.actual[class]) }

// Precision returns the share of the predictions of a class that were right, or 0 if there are none.
func (c *Confusion) Precision(class int) float64 { return share(c.found[class], c.predicted[class]) }

// Matrix returns a copy of the counts, by true class and then by predicted
// class. It is nil for more than a thousand classes.
func (c *Confusion) Matrix() [][]int {
	return slices.Collect(slices.Chunk(slices.Clone(c.matrix), len(c.actual)))
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
