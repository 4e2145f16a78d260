package anomaly

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// NewClassifier returns a classifier without units, whose inputs suit the points.
func NewClassifier(engine *kernel.Engine, p Points) *model.Classifier {
	const ridge = 0.03
	y := p.Coordinates
	_, covariance := scatter(engine, kernel.View(slices.Clone(y.Data), y.Rows, y.Cols))
	scale(covariance.Data, 1/float32(y.Rows))
	return &model.Classifier{Whitening: whitening(covariance, ridge).Data}
}

// ClassifierInputs returns what a classifier's units see of some points.
func ClassifierInputs(engine *kernel.Engine, c *model.Classifier, p Points) kernel.Matrix {
	return (&classifier{Classifier: c, view: &view{Points: p, engine: engine}}).compress()
}

// classifier scores by a [model.Classifier].
type classifier struct {
	*model.Classifier
	*view
	whitened, inputs, hidden, columns []float32
}

func (c *classifier) compress() kernel.Matrix {
	units, whitened := c.view.Units, c.multiply(&c.whitened, c.Coordinates, c.Whitening, nil)
	width := units.Cols + whitened.Cols
	inputs := kernel.Reshape(&c.inputs, units.Rows, width)
	for row := range units.Rows {
		copy(inputs.Row(row)[copy(inputs.Row(row), units.Row(row)):], whitened.Row(row))
	}
	for i, v := range c.inputs {
		sign := math.Float32bits(v) & (1 << 31)
		size := float32(math.Sqrt(float64(1+2*math.Float32frombits(math.Float32bits(v)^sign)))) - 1
		c.inputs[i] = math.Float32frombits(math.Float32bits(size) | sign)
	}
	return inputs
}

func (c *classifier) score(dst []float32) {
	hidden := c.multiply(&c.hidden, c.compress(), c.Weights, c.Bias)
	kernel.ReLU.Apply(c.hidden, c.hidden)
	for row := range dst {
		dst[row] = float32(kernel.Dot(hidden.Row(row), c.Output))
	}
}

// excesses gives each feature's own input times the slope of the value by it.
func (c *classifier) excesses(row int) []float32 {
	units := len(c.Output)
	inputs, slopes := c.inputs[row*len(c.Weights)/units:], slices.Clone(c.hidden[row*units:][:units])
	kernel.Step.Apply(slopes, slopes)
	kernel.Mul(slopes, 1, slopes, c.Output)
	return c.byColumn(&c.columns, func(f int) float32 {
		return inputs[f] * float32(kernel.Dot(slopes, c.Weights[f*units:][:units]))
	})
}

func (c *classifier) impute(cells []cell) { c.centre(cells) }
