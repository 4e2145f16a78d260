package series

import (
	"math"

	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// These keep a feature that hardly varied from raising alarms at any change. A smooth one jumps far less than it varies.
const leastVariance, leastJumpVariance = 0.01, 0.001

// fitLevels watches for values far out, for shifts and for spikes. A score of 1 is a few standard deviations.
func (t *trainer) fitLevels(s *model.Series) []model.Level {
	runs := t.order.all
	if s.Rhythm.Slots > 0 { // It has learnt some of the earlier rows' noise.
		runs = t.order.later
	}
	return []model.Level{t.fitMean(s, runs, 1, 3), t.fitMean(s, runs, 8, 2.5), t.fitJump(s, 3)}
}

// fitMean takes for a feature that drifts the deviation of all its values.
func (t *trainer) fitMean(s *model.Series, runs [][]int, rows int, deviations float64) model.Level {
	// A heavy tail widens the spread: this quantile lies so many deviations out for normal noise.
	const quantile, normalQuantile = 0.998, 3.1
	level := model.Level{Rows: rows, Gain: make([]float32, t.data.Width)}
	var squares []kernel.Ranked
	for f, column := range t.watch(s, runs, level) {
		if squares = squares[:0]; len(column) == 0 {
			continue
		}
		for i, v := range column {
			squares = append(squares, kernel.Rank(v*v, i))
		}
		at := int(quantile * float64(len(column)-1))
		tail := float64(kernel.Smallest(squares, at+1)[at].Value()) / (normalQuantile * normalQuantile)
		variance := max(kernel.Dot(column, column)/float64(len(column)), tail, float64(s.Drifting[f]))
		level.Gain[f] = float32(1 / (deviations * math.Sqrt(variance+leastVariance)))
	}
	return level
}

// fitJump gives no jump of training a score above 1, since a switch or a set point may move only seldom.
func (t *trainer) fitJump(s *model.Series, deviations float64) model.Level {
	level := model.Level{Rows: 1, Jump: true, Gain: make([]float32, t.data.Width)}
	for f, column := range t.watch(s, t.order.all, level) {
		variance := kernel.Dot(column, column) / float64(len(column))
		level.Gain[f] = float32(1 / max(deviations*math.Sqrt(variance+leastJumpVariance), float64(kernel.Largest(column))))
	}
	return level
}

// watch returns what a level sees of each feature, at every row of the runs that has enough rows for it.
func (t *trainer) watch(s *model.Series, runs [][]int, level model.Level) [][]float32 {
	probe, count := *s, 0
	probe.Levels = []model.Level{level}
	seen := kernel.NewMatrix(windows(runs, level.Rows), t.data.Width)
	t.walk(&probe, runs, func(track *series.Track) {
		if track.Len() >= level.Rows {
			track.Watch(seen.Row(count), &level)
			count++
		}
	})
	columns, transposed := make([][]float32, seen.Cols), kernel.NewMatrix(seen.Cols, seen.Rows)
	kernel.Copy(transposed, seen.T())
	for f := range columns {
		columns[f] = transposed.Row(f)
	}
	return columns
}
