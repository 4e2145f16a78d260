package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model/codec"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/opaque"
)

func (b *bench) bytesJob() *cobra.Command {
	var count int
	var picture string
	cmd := b.job(&cobra.Command{
		Use:     "bytes MODEL DATA",
		Short:   "The error of a --bytes model against the time of each search, on one thread",
		Example: "  bench bytes mnist8.evoae mnist:test --plot bytes.png",
		Args:    cobra.ExactArgs(2),
	}, func(args []string) error {
		j, err := newByteSearches(args[0], args[1], count)
		if err != nil {
			return err
		}
		curves := j.curves()
		for _, c := range curves {
			for i, point := range c.XYs {
				b.Printf("%-44s %4s %7.3f ms %9.4g\n", c.name, c.Labels[i], point.X, point.Y)
			}
		}
		if picture == "" {
			return nil
		}
		return plotSearches(picture, curves)
	})
	cmd.Flags().IntVar(&count, "rows", 1000, "rows to encode")
	cmd.Flags().StringVar(&picture, "plot", "", "draw the curves in `FILE`")
	return cmd
}

// byteSearches compares ways to find the bytes of some rows.
type byteSearches struct {
	*codec.Codec
	gradient *network.CodeGradient
	params   []float32
	rows     kernel.Matrix
}

func newByteSearches(path, data string, count int) (*byteSearches, error) {
	m, err := evoae.Load(path)
	if err != nil {
		return nil, err
	}
	table, err := dataset.Read(data, dataset.Options{Schema: m.Schema()})
	if err != nil {
		return nil, err
	}
	scaled, err := m.Schema().Transform(table.Slice(0, min(count, table.Len())))
	if err != nil {
		return nil, err
	}
	runner := *opaque.Open(m)
	net, params := runner.Networks()[0], runner.Model().Members[0].Parameters
	j := &byteSearches{gradient: network.NewCodeGradient(net, kernel.NewEngine(nil, kernel.Float32)), params: params, rows: kernel.View(scaled.Values, scaled.Rows, scaled.Width)}
	if j.Codec, err = codec.New(net, params); err == nil && (j.Codec == nil || len(net.Decoder) == 0) {
		err = errors.New("the model needs a code of bytes and a decoder")
	}
	return j, err
}

// A curve holds milliseconds and squared errors per row, each labelled by its effort or its steps.
type curve struct {
	name string
	plotter.XYLabels
}

func (j *byteSearches) curves() []curve {
	const beamOnly = 6 // the effort of the first generation, which is one beam search
	noSurrogate := codec.UsefulEffort(nil, 0)
	curves := []curve{{name: "evoae, by effort"}, {name: "gradient steps, then rounding"}, {name: "gradient steps, then beam search"}}
	efforts := []int{0, beamOnly, noSurrogate, noSurrogate + j.Books[0].Values + beamOnly, j.Effort, 2 * j.Effort}
	for _, effort := range slices.Compact(slices.Sorted(slices.Values(efforts))) {
		j.measure(&curves[0], effort, 0, 0, effort)
	}
	for _, steps := range []int{2, 5, 12, 30, 90, 170} {
		rate := j.bestRate(steps)
		for i, effort := range []int{0, beamOnly} {
			j.measure(&curves[1+i], steps, steps, rate, effort)
		}
	}
	return curves
}

// bestRate gives gradient descent the rate that does best on the first rows.
func (j *byteSearches) bestRate(steps int) (best float32) {
	rows, least := j.rows.RowRange(0, min(32, j.rows.Rows)), math.Inf(1)
	for rate := float32(1e-2); rate < 100; rate *= 1.5 {
		if loss := j.descend(j.Values(rows), rows, steps+1, rate); loss < least {
			best, least = rate, loss
		}
	}
	return best
}

func (j *byteSearches) measure(c *curve, label, steps int, rate float32, effort int) {
	const atOnce = 256
	size := j.Books.Bytes()
	codes, rebuilt, start := make([]byte, j.rows.Rows*size), make([]float32, len(j.rows.Data)), processorTime()
	for lo := 0; lo < j.rows.Rows; lo += atOnce {
		rows := j.rows.RowRange(lo, min(lo+atOnce, j.rows.Rows))
		values := j.Values(rows)
		j.descend(values, rows, steps, rate)
		j.EncodeFrom(codes[lo*size:][:rows.Rows*size], rows, values, effort)
	}
	spent, count := processorTime()-start, float64(j.rows.Rows)
	j.Decode(rebuilt, codes)
	c.XYs = append(c.XYs, plotter.XY{X: 1000 * spent.Seconds() / count, Y: kernel.MSE.Sum(kernel.Linear, rebuilt, j.rows.Data) / count})
	c.Labels = append(c.Labels, fmt.Sprint(label))
}

func plotSearches(path string, curves []curve) error {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text, p.Legend.Top, p.Legend.YOffs = "processor time per row, ms", "squared error per row", true, -3*vg.Centimeter
	evolution := curves[0]
	alone := plotter.XYs{evolution.XYs[0], {X: evolution.XYs[evolution.Len()-1].X, Y: evolution.XYs[0].Y}}
	var lines []any
	for _, c := range curves {
		lines = append(lines, c.name, c.XYs)
	}
	level, err := plotter.NewLine(alone)
	labels, failure := plotter.NewLabels(evolution.XYLabels)
	if err = errors.Join(err, failure, plotutil.AddLinePoints(p, lines...)); err != nil {
		return err
	}
	labels.Offset = vg.Point{X: 4, Y: -13}
	p.Add(plotter.NewGrid(), level, labels)
	p.Legend.Add("the encoder alone", level)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, 1.05*p.X.Max, 0.97*p.Y.Min, 1.02*p.Y.Max
	return p.Save(18*vg.Centimeter, 12*vg.Centimeter, path)
}

// descend moves values down the gradient with momentum, and returns the rows' error before its last step.
func (j *byteSearches) descend(values, rows kernel.Matrix, steps int, rate float32) (loss float64) {
	const momentum = 0.6
	velocity := make([]float32, len(values.Data))
	for step := range steps {
		gradient, outputs := j.gradient.At(j.params, values, rows)
		kernel.Combine(velocity, momentum, velocity, -rate, gradient.Data)
		if kernel.Axpy(values.Data, 1, velocity); step == steps-1 {
			loss = kernel.MSE.Sum(kernel.Linear, outputs.Data, rows.Data)
		}
	}
	return loss
}
