package anomaly

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/model"
)

const (
	// SeriesFalseAlarmRate is a series' default. Its rows come so often that 1% would be an alarm every few minutes.
	SeriesFalseAlarmRate = 0.001
	// leastSeriesThreshold is the lowest threshold at that rate, in multiples of the usual error.
	// A short or quiet stretch understates how much normal rows will vary later.
	leastSeriesThreshold = 2.2
)

// SetSeriesTail is [SetTail] for a series. Neighbours score alike, so its highest scores
// are one or two events. They are left out, and the tail falls on as it does below them.
func SetSeriesTail(c *model.Calibration, scores []float32, source string) {
	const leftOut, leastRank = 0.02, 16
	slices.Sort(scores)
	n := len(scores)
	rank := max(1, min(n/4, max(leastRank, int(leftOut*float64(n)))))
	t := placeKnots(scores, 0, knotSpacing, rank, 0)
	last, share := float64(t.Scores[len(t.Scores)-1]), float64(rank)/float64(n+1)
	t.Decay = max(
		(last-float64(scores[n/2]))/max(math.Log(0.5/share), 1),
		(leastSeriesThreshold-last)/math.Log(knot(&t, len(t.Scores)-1)/SeriesFalseAlarmRate),
		0.01*max(last, 1),
	)
	c.Source, c.Rows, c.Tail, c.Bounded = source, n, t, true
}
