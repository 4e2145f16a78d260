package report

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/opaque"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/report/internal/figure"
)

// ModelOptions adjust the report on a model. The zero value works.
type ModelOptions struct {
	Title string
	// Label names the column that colours the map of codes. By default it is the
	// model's label column, or the labels that the rows carry.
	Label string
	// Normal or Anomalous says which labels mark anomalies, as in [evoae.EvalOptions].
	Normal, Anomalous string
	// FalseAlarmRate sets the threshold. Zero means the rate stored in the model.
	FalseAlarmRate float64
}

// A Model gathers the report on a model and some rows: call Add for each chunk
// of rows, then Write. It keeps four bytes for each row, and the page's size
// does not depend on their number.
type Model struct {
	model   *evoae.Model
	about   evoae.Description
	options ModelOptions

	evaluator *evoae.Evaluator // nil unless the model can be held against labels
	timeline  *timeline        // nil unless it is a series model

	rows, flagged int
	threshold     float64
	scores        scoreGroups
	classes       anomaly.Classes // as the evaluator has them
	errors        columnErrors
	sample        shortlist[mapPoint]
	examples      shortlist[shownRow]
	unusual       shortlist[shownRow]
}

// What a page shows at most.
const (
	mostPoints   = 2500
	mostPictures = 1000 // among the points
	mostExamples = 24
	mostUnusual  = 16
	mostColumns  = 30
)

// A mapPoint is a row in the map of codes.
type mapPoint struct {
	code    []float32
	tip     figure.Tip
	label   string
	flagged bool
}

// A shownRow is a row that stands in a table or a picture.
type shownRow struct {
	where, label   string
	cells          []string // of the first inputs, as the data spells them
	scaled, output []float32
	noisy          []float32 // for a denoiser
	score          evoae.Score
}

// NewModel starts a report on m.
func NewModel(m *evoae.Model, options ModelOptions) (*Model, error) {
	if m == nil {
		return nil, errors.New("the model is nil")
	}
	r := &Model{model: m, about: m.Describe(), options: options, errors: make(columnErrors, m.Schema().Width())}
	r.sample.size, r.examples.size, r.unusual.size = mostPoints, mostExamples, mostUnusual
	if _, images := r.shape(); images {
		r.sample.size = mostPictures
	}
	var err error
	evaluation := evoae.EvalOptions{Label: options.Label, Normal: options.Normal, Anomalous: options.Anomalous, FalseAlarmRate: options.FalseAlarmRate}
	if r.classes = (anomaly.Classes{Normal: options.Normal, Anomalous: options.Anomalous}); !r.classes.Named() {
		r.classes, evaluation.Label = anomaly.Classes{Normal: r.about.Normal, Anomalous: r.about.Anomalous}, ""
	}
	if r.about.Classes != nil || r.classes.Named() {
		if r.evaluator, err = m.NewEvaluator(evaluation); err != nil {
			return nil, err
		}
	}
	if r.timeline, err = newTimeline(m, r.runner().Model(), options.FalseAlarmRate); err == nil && r.about.Calibration != nil {
		r.threshold, err = m.Threshold(options.FalseAlarmRate)
	}
	return r, err
}

func (r *Model) runner() *model.Runner { return *opaque.Open(r.model) }

// Add takes in more rows.
func (r *Model) Add(t *feature.Table) error {
	const chunkRows = 1 << 16
	if t == nil {
		return errors.New("the table is nil")
	}
	for from := 0; from < t.Len(); from += chunkRows {
		if err := r.add(t.Slice(from, min(from+chunkRows, t.Len()))); err != nil {
			return err
		}
	}
	return nil
}

func (r *Model) add(t *feature.Table) error {
	if r.timeline != nil {
		return r.addSeries(t)
	}
	c := chunk{report: r, table: t, scores: make([]evoae.Score, t.Len())}
	// The rows with the highest draws are a fair sample, however they were chunked.
	first := r.rows
	draw := func(row int) float64 { return float64(random.NewKey(0).With(first + row)) }
	if err := r.examples.offer(t.Len(), draw, c.shownRows); err != nil {
		return err
	}
	if r.rows += t.Len(); r.model.Denoises() {
		return nil
	}
	err := cmp.Or(r.errors.add(r.runner(), t), r.evaluate(t))
	if err != nil {
		return err
	}
	if r.about.Calibration != nil {
		if c.scores, err = r.model.Score(t, evoae.ScoreOptions{FalseAlarmRate: r.options.FalseAlarmRate}); err != nil {
			return err
		}
		if err := c.countScores(); err != nil {
			return err
		}
		if err := r.unusual.offer(t.Len(), func(row int) float64 { return c.scores[row].Value }, c.scoredRows); err != nil {
			return err
		}
	}
	return r.sample.offer(t.Len(), draw, c.mapPoints)
}

func (r *Model) evaluate(t *feature.Table) error {
	if r.evaluator == nil || r.onlyColours(t) {
		return nil
	}
	return r.evaluator.Add(t)
}

// onlyColours reports whether the labels are another column than the model's, with no class named for them.
func (r *Model) onlyColours(t *feature.Table) bool {
	label := opaque.Open(t).OwnLabel
	return label != "" && r.options.Label != "" && r.options.Normal+r.options.Anomalous == "" && !slices.Contains(r.model.Schema().Names(feature.Label), label)
}

// A chunk is the rows being added.
type chunk struct {
	report *Model
	table  *feature.Table
	scores []evoae.Score
}

func (c chunk) countScores() error {
	names, err := c.groupNames()
	if err != nil {
		return err
	}
	for row, score := range c.scores {
		if c.report.scores.add(names[row], float32(score.Value)); score.Anomaly {
			c.report.flagged++
		}
	}
	return nil
}

func (c chunk) labels(t *feature.Table) ([]string, error) {
	labels, err := c.report.model.Schema().LabelTexts(t)
	if label := c.report.options.Label; label != "" || labels == nil {
		labels, err = t.Labels(feature.Options{Label: label})
	}
	if labels == nil {
		labels = make([]string, t.Len())
	}
	return labels, err
}

// groupNames returns what each row's score is drawn under: its label, or what that says about it.
func (c chunk) groupNames() ([]string, error) {
	labels, err := c.labels(c.table)
	if r := c.report; err != nil || !r.classes.Named() || r.onlyColours(c.table) {
		return labels, err
	}
	normal, anomalous, err := c.report.classes.Split(labels)
	labels = make([]string, len(labels))
	for name, rows := range map[string][]int{"normal": normal, "anomalies": anomalous} {
		for _, row := range rows {
			labels[row] = name
		}
	}
	return labels, err
}

// names returns each row's id, or else its place.
func (c chunk) names(t *feature.Table) ([]string, error) {
	ids, err := c.report.model.Schema().IDs(t)
	names := make([]string, t.Len())
	for i := range names {
		// A page gets passed on, so it names a row's file but not the folders above.
		if names[i] = clip(filepath.Base(t.Where(i))); ids != nil {
			names[i] = clip(ids.Text(i, 0))
		}
	}
	return names, err
}

func (c chunk) mapPoints(rows []int) ([]mapPoint, error) {
	t, size := c.table.Select(rows), c.report.about.Code
	labels, labelErr := c.labels(t)
	names, nameErr := c.names(t)
	if err := cmp.Or(labelErr, nameErr); err != nil {
		return nil, err
	}
	points := make([]mapPoint, len(rows))
	shape, images := c.report.shape()
	return points, c.report.runner().EachBlock(t, func(b *model.Block, first int) {
		codes := make([]float32, b.Rows*size)
		b.Encode(codes)
		for i := range b.Rows {
			tip := figure.Tip{Text: names[first+i]}
			if images {
				tip.JPEG = shape.Thumbnail(c.report.brightness([]shownRow{{scaled: b.Row(i)}})(b.Row(i)))
			}
			points[first+i] = mapPoint{slices.Clone(codes[i*size:][:size]), tip, clip(labels[first+i]), c.scores[rows[first+i]].Anomaly}
		}
	})
}

func (c chunk) shownRows(rows []int) ([]shownRow, error) {
	t, m := c.table.Select(rows), c.report.model
	labels, labelErr := c.labels(t)
	scaled, output, scaleErr := c.report.rebuild(t)
	seen, seenErr := m.Schema().Seen(t)
	names, idErr := c.names(t)
	if err := cmp.Or(labelErr, scaleErr, seenErr, idErr); err != nil {
		return nil, err
	}
	shown := make([]shownRow, len(rows))
	for i := range shown {
		shown[i] = shownRow{where: names[i], label: clip(labels[i]), scaled: scaled[i], output: output[i]}
		for input := range min(len(m.Schema().Inputs()), mostColumns) {
			shown[i].cells = append(shown[i].cells, clip(seen(i, input)))
		}
	}
	return shown, nil
}

// scoredRows is shownRows with scores, and whatever explains them.
func (c chunk) scoredRows(rows []int) ([]shownRow, error) {
	options := evoae.ScoreOptions{FalseAlarmRate: c.report.options.FalseAlarmRate}
	if _, options.HeatMaps = c.report.shape(); c.report.explains() {
		options.Explain = 3
	}
	shown, err := c.shownRows(rows)
	scores, scoreErr := c.report.model.Score(c.table.Select(rows), options)
	if err := cmp.Or(err, scoreErr); err != nil {
		return nil, err
	}
	for i := range shown {
		shown[i].score = scores[i]
	}
	return shown, nil
}

// Write writes the page.
func (r *Model) Write(w io.Writer) error {
	if r.rows == 0 {
		return errors.New("the data has no rows to report on")
	}
	if r.timeline != nil {
		return r.seriesPage().write(w)
	}
	if r.model.Denoises() {
		return r.denoiserPage().write(w)
	}
	codes, err := r.codesSection()
	if err != nil {
		return err
	}
	p := &page{Title: cmp.Or(r.options.Title, "Autoencoder report"), Facts: r.facts(), Findings: r.findings(), Footer: "Made by evoae."}
	for _, s := range []section{r.reconstructionSection(), codes, r.anomalySection(), r.trainingSection()} {
		p.add(s)
	}
	return p.write(w)
}
