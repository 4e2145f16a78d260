package series

import (
	"fmt"
	"math/cmplx"
	"slices"
	"strings"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
)

const shortestWindow = 4

// A recipe is one autoencoder of the ensemble.
type recipe struct {
	// Of a window's rows only the newest judged count in its error, so that a long one does not prolong an alarm.
	rows, judged int
	// Centred ones see a shape without its level. Linear ones see how channels move together.
	centred, linear bool
	// Fine ones have more steps.
	fine bool
}

// chooseRecipes takes windows of several lengths, as no one length finds every kind of fault.
func (t *trainer) chooseRecipes(s *model.Series, given int) []recipe {
	recipes := []recipe{
		{rows: 16, judged: 16}, {rows: 64, judged: 64}, {rows: 64, judged: 64, centred: true}, {rows: 256, judged: 64, centred: true},
		{rows: 4, judged: 4, linear: true}, {rows: 16, judged: 16, linear: true},
	}
	var beats []recipe
	longest := t.order.longestWindow()
	switch {
	case given > 0:
		recipes = []recipe{{rows: given, judged: given}, {rows: given, judged: given, centred: true}, {rows: given, judged: given, linear: true}}
	case s.Rhythm.Slots > 0:
		// The clock gives the context, and an alarm lasts as long as a window holds its cause.
		longest = min(longest, max(shortestWindow, int(series.Day/4/s.Clock.Step)))
	default:
		// Only a window of several periods shows that a beat was left out, and keeps its phase afterwards.
		if period := t.findPeriod(s, longest*2/3); period > 0 {
			t.run.Note("the series repeats about every %d rows", period)
			beats = []recipe{{rows: min(3*period, longest), judged: max(1, period/4), fine: true}}
			longest = max(shortestWindow, period/2)
		}
	}
	recipes[0].rows = min(recipes[0].rows, longest)
	return append(slices.DeleteFunc(recipes, func(r recipe) bool { return r.rows > longest || r.linear && t.data.Width == 1 }), beats...)
}

// layOut returns the recipes' autoencoders, untrained.
func (t *trainer) layOut(recipes []recipe) (list []model.WindowAutoencoder) {
	var lengths []int
	for _, r := range recipes {
		a := r.shape(t.data.Width)
		if a.Centred = r.centred; r.linear {
			a.Rank = min(a.Steps*t.data.Width, mostRank)
		}
		list, lengths = append(list, a), append(lengths, a.Rows())
	}
	slices.Sort(lengths)
	words := strings.Fields(strings.Trim(fmt.Sprint(slices.Compact(lengths)), "[]"))
	last := len(words) - 1
	t.run.Note("windows of %s rows", strings.TrimPrefix(strings.Join(words[:last], ", ")+" and "+words[last], " and "))
	return list
}

// shape pools a window into few enough steps for its neighbours to be near. It never lengthens it.
func (r recipe) shape(width int) model.WindowAutoencoder {
	const values, fewestSteps, mostSteps = 64, 8, 32
	steps := max(fewestSteps, min(mostSteps, values/width))
	if r.fine {
		steps *= 3
	}
	span := kernel.CeilDiv(r.rows, steps)
	return model.WindowAutoencoder{Steps: r.rows / span, Span: span, Judged: min(r.rows/span, kernel.CeilDiv(r.judged, span))}
}

// findPeriod returns the rows after which the longest run clearly repeats, at most longest, or else 0.
func (t *trainer) findPeriod(s *model.Series, longest int) int {
	const mostRows, distinct, nearlyBest = 1 << 15, 0.7, 0.9
	run := slices.MaxFunc(t.order.all, func(a, b []int) int { return len(a) - len(b) })
	run = run[:min(len(run), mostRows)]
	correlation := autocorrelation(t.run.Pool, t.watch(s, [][]int{run}, model.Level{Rows: 1}), min(longest+1, len(run)/3))
	// Short lags correlate because the signal is smooth.
	first := slices.IndexFunc(correlation, func(r float64) bool { return r < 0 })
	if first < 0 || floats.Max(correlation[first:]) < distinct {
		return 0
	}
	enough := nearlyBest * floats.Max(correlation[first:])
	for lag := first; lag+1 < len(correlation); lag++ {
		if correlation[lag] >= enough && correlation[lag] >= correlation[lag+1] {
			return lag
		}
	}
	return 0
}

// autocorrelation returns, for the first lags, the correlation of columns of one length with themselves.
func autocorrelation(pool *parallel.Pool, columns [][]float32, lags int) []float64 {
	const columnsPerJob = 8
	rows, size := len(columns[0]), 2
	for size < rows+lags {
		size *= 2
	}
	powers := make([][]complex128, kernel.CeilDiv(len(columns), columnsPerJob))
	pool.Run(len(powers), func(_, job int) {
		fft, padded, spectrum, power := fourier.NewFFT(size), make([]float64, size), make([]complex128, size/2+1), make([]complex128, size/2+1)
		for _, column := range columns[job*columnsPerJob : min((job+1)*columnsPerJob, len(columns))] {
			for i, v := range column {
				padded[i] = float64(v)
			}
			floats.AddConst(-stat.Mean(padded[:rows], nil), padded[:rows])
			for i, c := range fft.Coefficients(spectrum, padded) {
				power[i] += c * cmplx.Conj(c)
			}
		}
		powers[job] = power
	})
	for _, power := range powers[1:] {
		cmplxs.Add(powers[0], power)
	}
	sums := fourier.NewFFT(size).Sequence(nil, powers[0])
	variance := max(sums[0]/float64(rows), 1e-30)
	for lag := range lags {
		sums[lag] /= variance * float64(rows-lag)
	}
	return sums[:lags]
}
