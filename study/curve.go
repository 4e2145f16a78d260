package study

import (
	"slices"

	"github.com/evoae/evoae"
)

// A stopwatch notes when a run had done how much work. A model's own curve holds no times.
type stopwatch struct {
	work, seconds []float64
	last          evoae.Progress
}

// lapGrowth thins the notes, so that a run of days keeps only a few hundred.
const lapGrowth = 1.02

func (s *stopwatch) record(p evoae.Progress) {
	s.last = p
	work := float64(p.Evaluations)
	n := len(s.work)
	if n > 0 && work <= s.work[n-1] {
		return
	}
	if n > 1 && s.work[n-1] < lapGrowth*s.work[n-2] {
		s.work, s.seconds = s.work[:n-1], s.seconds[:n-1]
	}
	s.work, s.seconds = append(s.work, work), append(s.seconds, p.Elapsed.Seconds())
}

// at interpolates the time at which some work was done. Before a resume, that assumes an even pace.
func (s *stopwatch) at(work float64) float64 {
	i, _ := slices.BinarySearch(s.work, work)
	if i == len(s.work) {
		return s.last.Elapsed.Seconds()
	}
	var fromWork, fromSeconds float64
	if i > 0 {
		fromWork, fromSeconds = s.work[i-1], s.seconds[i-1]
	}
	return fromSeconds + (s.seconds[i]-fromSeconds)*(work-fromWork)/max(1, s.work[i]-fromWork)
}

// curve adds the times to a model's learning curve.
func (s *stopwatch) curve(m *evoae.Model) []Point {
	var curve []Point
	for _, p := range m.Describe().Training.Curve {
		curve = append(curve, Point{
			Evaluations: float64(p.Evaluations),
			Seconds:     s.at(float64(p.Evaluations)),
			Loss:        p.Loss, Layer: p.Stage,
		})
	}
	return curve
}
