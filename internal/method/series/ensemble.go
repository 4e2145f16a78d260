package series

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kmeans"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/pca"
)

const (
	// An autoencoder learns from at most so many windows, and so many values.
	sampledWindows, sampledValues = 1 << 14, 1 << 24
	mostRank                      = 64
)

// sample returns windows from all over some runs.
func (t *trainer) sample(s *model.Series, a *model.WindowAutoencoder, runs [][]int, most int) kernel.Matrix {
	size, total := a.Steps*t.data.Width, windows(runs, a.Rows())
	x := kernel.NewMatrix(min(total, most, sampledValues/size), size)
	// A random choice, because an even stride could fall in step with a period.
	stream, taken := t.run.Key.With(a.Rows()).Stream(), 0
	t.walk(s, runs, func(track *series.Track) {
		if track.Len() >= a.Rows() {
			if stream.IntN(total) < x.Rows-taken {
				track.Window(x.Row(taken), a)
				taken++
			}
			total--
		}
	})
	return x
}

// fitAutoencoders trains those of s on some runs.
func (t *trainer) fitAutoencoders(s *model.Series, runs [][]int) error {
	errs, frame := make([]error, len(s.Autoencoders)), *s
	frame.Autoencoders = slices.Clone(s.Autoencoders) // Tracks read it while the others change.
	t.run.Pool.Run(len(errs), func(_, i int) {
		a := &s.Autoencoders[i]
		if errs[i] = t.run.Context.Err(); errs[i] != nil {
			return
		}
		if a.Rank > 0 {
			errs[i] = t.fitLinear(a, t.sample(&frame, a, runs, sampledWindows/4))
		} else {
			t.fitCentres(a, t.sample(&frame, a, runs, sampledWindows), i)
		}
	})
	return cmp.Or(errs...)
}

// fitCentres gives small windows more centres, as they are quicker to search.
func (t *trainer) fitCentres(a *model.WindowAutoencoder, x kernel.Matrix, index int) {
	const fewest, most, values, windowsPerCentre = 256, 1024, 1 << 15, 4
	options := kmeans.Options{Centres: min(x.Rows/windowsPerCentre, max(fewest, min(most, values/x.Cols))), Rounds: 3, LeastRows: 3}
	centres := kmeans.Fit(kernel.NewEngine(nil, kernel.Float32), x, options, t.run.Key.With(-1-index)).Centres
	a.Centres, a.Codebook = centres.Rows, centres.Data[:centres.Rows*centres.Cols]
}

// fitLinear rebuilds each principal component only so far that what it leaves varies about
// as much as the ridge. So a value far out along a component still shows.
func (t *trainer) fitLinear(a *model.WindowAutoencoder, x kernel.Matrix) error {
	const ridge = 0.1
	p, err := pca.Fit(t.run.Context, nil, x, a.Rank)
	if err != nil {
		return err
	}
	for i, variance := range p.Variances {
		component := p.Components.Row(i)
		kernel.Combine(component, float32(math.Sqrt(1-math.Sqrt(ridge/(variance+ridge)))), component, 0, component)
	}
	a.Centres, a.Codebook, a.Basis = 1, p.Mean, p.Components.Data
	return nil
}

// weighErrors makes each autoencoder's error about 1 on the later rows. It returns their mean squared error.
func (t *trainer) weighErrors(s *model.Series) (loss float64) {
	width, weights := t.data.Width, make([][]float32, len(s.Autoencoders))
	losses := make([]float64, len(weights))
	t.run.Pool.Run(len(weights), func(_, i int) {
		a := &s.Autoencoders[i]
		x := t.sample(s, a, t.order.later, sampledWindows/2)
		series.NewAutoencoder(a).Subtract(x)
		weights[i] = slices.Concat(weigh(x.ColRange(0, a.Judged*width), width), weigh(x.ColRange(a.Judged*width, x.Cols), width))
		losses[i] = kernel.Dot(x.Data, x.Data) / float64(len(x.Data)*len(losses))
	})
	for i := range weights {
		s.Autoencoders[i].Weights, loss = weights[i], loss+losses[i]
	}
	return loss
}

// weigh returns the weights under which a row of residuals has a squared sum of about 1, with a like part for every feature.
func weigh(residuals kernel.Matrix, width int) []float32 {
	// A feature that is rebuilt all but exactly must not decide the score.
	const shareOfMean, leastError, leastSum = 0.2, 1e-4, 0.5
	steps, weights := float64(residuals.Cols/width), make([]float32, residuals.Cols)
	usual, varying, sum := make([]float64, width), 0.0, 0.0
	for row := 0; row < residuals.Rows && steps > 0; row++ {
		for at, v := range residuals.Row(row) {
			usual[at%width] += float64(v * v)
		}
	}
	floats.Scale(1/max(1, steps*float64(residuals.Rows)), usual)
	for _, e := range usual {
		if e > leastError {
			varying++
		}
	}
	floor := shareOfMean*floats.Sum(usual)/max(varying, 1) + leastError
	for _, e := range usual {
		sum += e / (e + floor)
	}
	for at := range weights {
		weights[at] = float32(1 / ((usual[at%width] + floor) * max(sum, leastSum) * steps))
	}
	return weights
}

// fitLevels watches for spikes and for shifts. A score of 1 is a few standard deviations, and
// for a feature that drifts those of all its values.
func (t *trainer) fitLevels(s *model.Series) {
	const (
		// A heavy tail widens the spread: this quantile lies so many deviations out for normal noise.
		quantile, normalQuantile = 0.998, 3.1
		leastVariance            = 0.01
	)
	runs := t.order.all
	if s.Rhythm.Slots > 0 { // It has learnt some of the earlier rows' noise.
		runs = t.order.later
	}
	for _, watched := range []struct{ rows, deviations float64 }{{1, 3}, {8, 2.5}} {
		level := model.Level{Rows: int(watched.rows), Gain: make([]float32, t.data.Width)}
		for f, column := range t.deviations(s, runs, level.Rows) {
			if len(column) == 0 {
				continue
			}
			variance := kernel.Dot(column, column) / float64(len(column))
			kernel.Mul(column, 1, column, column)
			slices.Sort(column)
			variance = max(variance, float64(column[int(quantile*float64(len(column)-1))])/(normalQuantile*normalQuantile), float64(s.Drifting[f]))
			level.Gain[f] = float32(1 / (watched.deviations * math.Sqrt(variance+leastVariance)))
		}
		s.Levels = append(s.Levels, level)
	}
}
