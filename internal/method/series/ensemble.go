package series

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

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

// sample returns windows from all over some runs. They last until the worker's next call.
func (t *trainer) sample(worker int, s *model.Series, a *model.WindowAutoencoder, runs [][]int, most int) kernel.Matrix {
	size, total := a.Steps*t.data.Width, windows(runs, a.Rows())
	x := kernel.Reshape(&t.samples[worker], min(total, most, sampledValues/size), size)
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

// fit trains the autoencoders of both series, and gives both the stand-in's weights
// and levels. It returns the stand-in's mean squared error on the later rows.
func (t *trainer) fit(final, standIn *model.Series, untrained []model.WindowAutoencoder) (loss float64, err error) {
	// Tracks read the series, so those change only at the end.
	final.Autoencoders, standIn.Autoencoders = untrained, untrained
	count := len(untrained)
	trained, errs, losses := slices.Concat(untrained, untrained), make([]error, 2*count), make([]float64, count)
	var levels []model.Level
	t.run.Pool.Run(1+2*count, func(worker, job int) {
		switch i := (job - 1) / 2; {
		case job == 0:
			levels = t.fitLevels(standIn)
		case job%2 == 1:
			errs[i] = t.fitAutoencoder(worker, &trained[i], i, final, t.order.all)
		default:
			if errs[count+i] = t.fitAutoencoder(worker, &trained[count+i], i, standIn, t.order.earlier); errs[count+i] == nil {
				losses[i] = t.weighErrors(worker, &trained[count+i], standIn)
			}
		}
	})
	final.Autoencoders, standIn.Autoencoders, final.Levels, standIn.Levels = trained[:count], trained[count:], levels, levels
	for i := range count {
		final.Autoencoders[i].Weights = standIn.Autoencoders[i].Weights
	}
	return stat.Mean(losses, nil), cmp.Or(errs...)
}

func (t *trainer) fitAutoencoder(worker int, a *model.WindowAutoencoder, index int, s *model.Series, runs [][]int) error {
	if err := t.run.Context.Err(); err != nil {
		return err
	}
	if a.Rank > 0 {
		return t.fitLinear(a, t.sample(worker, s, a, runs, sampledWindows/4))
	}
	t.fitCentres(a, t.sample(worker, s, a, runs, sampledWindows), index)
	return nil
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

// weighErrors makes an autoencoder's error about 1 on the later rows. It returns their mean squared error.
func (t *trainer) weighErrors(worker int, a *model.WindowAutoencoder, s *model.Series) float64 {
	x, width := t.sample(worker, s, a, t.order.later, sampledWindows/2), t.data.Width
	series.NewAutoencoder(a).Subtract(x)
	a.Weights = slices.Concat(weigh(x.ColRange(0, a.Judged*width), width), weigh(x.ColRange(a.Judged*width, x.Cols), width))
	return kernel.Dot(x.Data, x.Data) / float64(len(x.Data))
}

// weigh returns the weights under which a row of residuals has a squared sum of about 1, with a like part for every feature.
func weigh(residuals kernel.Matrix, width int) []float32 {
	// A feature that is rebuilt all but exactly must not decide the score.
	const shareOfMean, leastError, leastSum = 0.2, 1e-4, 0.5
	steps, weights := float64(residuals.Cols/width), make([]float32, residuals.Cols)
	usual, varying, sum := make([]float64, width), 0.0, 0.0
	squares := make([]float32, residuals.Cols)
	for row := 0; row < residuals.Rows && steps > 0; row++ {
		kernel.MulAdd(squares, squares, 1, residuals.Row(row), residuals.Row(row))
	}
	for at, sum := range squares {
		usual[at%width] += float64(sum)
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
