package evoae

import (
	"errors"
	"fmt"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/model"
)

// Calibrate returns a copy of the model whose threshold and tail probabilities
// come from a table's rows, which the model should not have been trained on. Rows
// that their labels mark as anomalies do not count. A [Calibrator] takes rows chunk by chunk.
func (m *Model) Calibrate(t *feature.Table, options EvalOptions) (*Model, error) {
	c, err := m.NewCalibrator(options)
	if err != nil {
		return nil, err
	}
	if err := c.Add(t); err != nil {
		return nil, err
	}
	return c.Model()
}

// WithFalseAlarmRate returns a copy of the model that flags rows at another rate by default.
func (m *Model) WithFalseAlarmRate(rate float64) (*Model, error) {
	s, err := m.newScoring(ScoreOptions{FalseAlarmRate: rate})
	if err != nil {
		return nil, err
	}
	return newModel(anomaly.Recalibrate(m.data(), anomaly.Normals{}, s.FalseAlarmRate))
}

// Calibrator sets a model's threshold from one table after another. One goroutine uses it at a time.
type Calibrator struct {
	scoring scoring
	options EvalOptions
	normals anomaly.Normals
	series  *Stream // nil unless the model is a series model
}

// NewCalibrator returns a calibrator that has seen no rows.
func (m *Model) NewCalibrator(options EvalOptions) (*Calibrator, error) {
	s, err := m.newScoring(ScoreOptions{FalseAlarmRate: options.FalseAlarmRate})
	if err != nil {
		return nil, err
	}
	series, err := m.seriesStream()
	return &Calibrator{scoring: s, options: withClassesOf(m.data(), options), series: series}, err
}

// Add takes in a table's rows.
func (c *Calibrator) Add(t *feature.Table) error {
	m := c.scoring.model
	t, labels, err := attachLabels(m, t, c.options.Label)
	var normal []int // nil for all rows
	switch classes := c.options.classes(); {
	case err != nil:
		return err
	case labels != nil && classes.Named():
		if normal, _, err = classes.Split(labels); err != nil {
			return err
		}
		normal = append([]int{}, normal...)
	case labels != nil && (c.options.Label != "" || m.data().Training.Task == "anomaly"):
		return errors.New("the rows have labels, so name their class of normal rows with `normal`, or that of anomalies with `anomalous`")
	}
	if c.series != nil {
		return c.addSeries(t, normal)
	}
	if normal != nil {
		t = t.Select(normal)
	}
	r := m.runner()
	blocks := make([]anomaly.Normals, t.Len()/r.BlockRows()+1)
	err = r.EachBlock(t, func(b *model.Block, first int) {
		batch := m.scorer.Score(&b.Matrix)
		defer batch.Release()
		blocks[first/r.BlockRows()].Add(batch)
	})
	for i := 0; err == nil && i < len(blocks); i++ {
		c.normals.Merge(&blocks[i])
	}
	return err
}

// addSeries scores all rows, as each needs those before it, and keeps the scores of the normal ones.
func (c *Calibrator) addSeries(t *feature.Table, normal []int) error {
	scores, err := c.series.values(t)
	if err != nil || normal == nil {
		c.normals.Scores = append(c.normals.Scores, scores...)
		return err
	}
	for _, row := range normal {
		c.normals.Scores = append(c.normals.Scores, scores[row])
	}
	return nil
}

// Model returns a copy of the model that is calibrated on the normal rows so far.
func (c *Calibrator) Model() (*Model, error) {
	const leastRows = 20
	if rows := len(c.normals.Scores); rows < leastRows {
		return nil, fmt.Errorf("a threshold takes %d normal rows or more, but the data has %d", leastRows, rows)
	}
	return newModel(anomaly.Recalibrate(c.scoring.model.data(), c.normals, c.scoring.FalseAlarmRate))
}
