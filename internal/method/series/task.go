// Package series is the task of finding anomalies in rows that follow one another in time.
package series

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

// Task trains vector-quantising and linear autoencoders on windows of several lengths.
func Task() method.Task {
	auto := training.Method{Name: "auto", Refuses: []string{
		"from", "network", "hidden", "activation", "loss", "tied", "layerwise", "sparsity", "evaluations", "generations", "epochs", "time", "population", "precision",
	}}
	return method.Task{Name: "series", Auto: method.Method{Method: auto, Resolve: resolve, Calibrates: true}, OnlyAuto: true, Select: fitSchema}
}

const (
	leastRows = 48
	maxWidth  = 4096
)

// fitSchema makes ids of the group and of the date, so that every output carries them.
func fitSchema(r *method.Request) (err error) {
	c := r.Config
	if r.Validation != nil {
		return configure.Errorf("validation", "does not apply to `task=series`; calibrate the trained model on those rows")
	}
	options := configure.FeatureOptions(c)
	if options.Scale = cmp.Or(options.Scale, "standard"); c.Group != "" {
		at := cells.FindColumn(r.Table.Names(), c.Group)
		if at < 0 {
			return configure.Errorf("group", "there is no column %s among %s", cells.Quote(c.Group), cells.QuoteList(r.Table.Names()))
		}
		r.Resolved.Group = r.Table.Names()[at]
		options.ID = append(slices.Clip(options.ID), r.Resolved.Group)
	}
	if r.Schema, err = feature.Fit(r.Table, options); err != nil {
		return err
	}
	if classes := r.Schema.Classes; len(classes) > 1 {
		return configure.Errorf("label", "`task=series` takes every row for normal, but these have the labels %s; "+
			"train on a normal stretch, or on all rows by leaving the labels out with `ignore`", cells.QuoteList(classes))
	}
	for _, column := range timeColumns(r) {
		column.Role, column.Reason = feature.ID, ""
	}
	return r.Schema.Validate()
}

// timeColumns returns the first date column that the user has not left out, and then any such time of day.
func timeColumns(r *method.Request) (columns []*feature.Column) {
	taken := []int{slices.Index(r.Table.Names(), r.Resolved.Group)}
	for _, spec := range r.Config.Ignore {
		ignored, _ := cells.FindColumns(r.Table.Names(), spec)
		taken = append(taken, ignored...)
	}
	for _, kind := range []feature.Kind{feature.Date, feature.Clock} {
		found := len(columns)
		for i := range r.Schema.Columns {
			if c := &r.Schema.Columns[i]; c.Kind == kind && len(columns) == found && !slices.Contains(taken, i) {
				columns = append(columns, c)
			}
		}
		if len(columns) == found {
			break
		}
	}
	return columns
}

type plan struct {
	schema *feature.Schema
	// frame has the series' group and clock.
	frame  model.Series
	order  *order
	window int
	rate   float64
	// net gives single rows their codes and reconstructions.
	net *network.Network
}

func resolve(r *method.Request) (_ method.Plan, err error) {
	width := r.Schema.Width()
	if width > maxWidth {
		return nil, fmt.Errorf("the columns make %d values a row, and a series takes at most %d; leave some out with `ignore`", width, maxWidth)
	}
	p := &plan{schema: r.Schema, frame: model.Series{Group: r.Resolved.Group}, window: r.Config.Window, rate: cmp.Or(r.Config.FalseAlarmRate, anomaly.SeriesFalseAlarmRate)}
	if p.order, err = newOrder(r, &p.frame); err != nil {
		return nil, err
	}
	switch longest := p.order.longestWindow(); {
	case len(p.order.rows) < leastRows:
		return nil, fmt.Errorf("a series takes %d rows or more, but the data has %d", leastRows, len(p.order.rows))
	case longest < shortestWindow:
		return nil, errors.New("too few rows follow one another, in one group and without a pause, to make windows; use `task=anomaly` for single rows")
	case p.window == 1:
		return nil, configure.Errorf("window", "takes 2 rows or more; `task=anomaly` scores single rows")
	case p.window > longest:
		return nil, configure.Errorf("window", "%d rows are too many; this data has enough windows of at most %d", p.window, longest)
	}
	r.Resolved.Code = min(width, cmp.Or(r.Config.Code, min(kernel.CeilDiv(width, 2), 32)))
	if p.net, err = network.New(network.Architecture{Inputs: width, Hidden: []int{r.Resolved.Code}}); err != nil {
		return nil, err
	}
	const windowCopies = 8
	return p, r.CheckMemory(2*r.DataBytes()+4*windowCopies*sampledValues, p.net.Size)
}

// Fit trains twice. A stand-in learns from the earlier rows, and its errors on the
// later ones say what is usual. The model itself learns from all.
func (p *plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	t := &trainer{run: run, schema: p.schema, order: p.order, data: data.Rows.Held().Sample(nil).Matrix, samples: make([][]float32, run.Pool.Threads())}
	final, standIn := t.fitBaselines(p.frame)
	loss, err := t.fit(final, standIn, t.layOut(t.chooseRecipes(standIn, p.window)))
	if err != nil {
		return nil, err
	}
	result, err := p.fitRows(run, data, loss)
	if err != nil {
		return nil, err
	}
	c := result.Model.Calibration
	anomaly.SetSeriesTail(c, t.scoreLater(standIn), model.Latest)
	threshold := anomaly.Threshold(&c.Tail, p.rate)
	final.Novelty, c.FalseAlarmRate, result.Model.Extensions = float32(2*threshold), p.rate, model.Extensions{final}
	run.Note("rows are flagged from %.3g times the usual error, as calibrated on the latest %s", threshold, cells.Counted(c.Rows, "row"))
	return result, nil
}

// fitRows returns the principal components of single rows, as a calibrated model.
func (p *plan) fitRows(run *driver.Run, data *method.Data, loss float64) (*method.Result, error) {
	const sampleRows = 1024
	components, err := linear.Refit(run, data.Rows, p.net.Code())
	if err != nil {
		return nil, err
	}
	params := kernel.Floats(p.net.Size)
	linear.Embed(p.net, params, components)
	result := method.NewResult(p.net, params, loss)
	result.Model.Schema = p.schema
	return result, anomaly.Calibrate(run.Pool, &result.Model, anomaly.Evidence{Trained: data.Rows.Sample(nil).Thinned(sampleRows)})
}

// A trainer holds what the steps of training share.
type trainer struct {
	run    *driver.Run
	schema *feature.Schema
	order  *order
	data   *feature.Matrix
	// samples is each worker's memory for windows.
	samples [][]float32
}

// walk pushes the rows of some runs to a track, and calls visit after each.
func (t *trainer) walk(s *model.Series, runs [][]int, visit func(*series.Track)) {
	for _, run := range runs {
		track := series.NewTrack(s, t.schema, t.order.keys[run[0]].Group)
		for _, row := range run {
			track.Push(t.data.Row(row), model.GapsOf(t.data.Gaps, row), t.order.keys[row].Local)
			visit(track)
		}
	}
}

// scoreLater returns the scores of the later rows. A run's first rows fill no window, and are left out.
func (t *trainer) scoreLater(s *model.Series) (scores []float32) {
	var block feature.Matrix
	shortest := slices.MinFunc(s.Autoencoders, func(a, b model.WindowAutoencoder) int { return a.Rows() - b.Rows() })
	scorer := series.NewScorer(s, t.schema, len(t.order.later))
	for _, run := range t.order.later {
		keys := make([]series.Key, len(run))
		for i, row := range run {
			keys[i] = t.order.keys[row]
		}
		model.Sample{Matrix: t.data, Rows: run}.Gather(&block, 0, len(run))
		scorer.Score(t.run.Pool, &block, keys, func(_ int, r *series.Result) {
			if r.Seen >= shortest.Rows() {
				scores = append(scores, r.Score)
			}
		})
	}
	return scores
}
