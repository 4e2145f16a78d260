package evoae

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/metrics"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/opaque"
)

// EvalOptions adjust an evaluation or a calibration. The zero value works.
type EvalOptions struct {
	// Label is the column of labels, by name or 1-based position, where that is
	// not the column that training used.
	Label string
	// MapLabels renames labels; each entry is LABEL=CLASS.
	MapLabels []string
	// Normal is the class of normal rows. Every other label then counts as an
	// anomaly. It defaults to the class that an anomaly model was trained on.
	Normal string
	// Anomalous, in place of Normal, is the class of anomalies. All other rows then count as
	// normal, with a label or without. It defaults to a model's class of known anomalies.
	Anomalous string
	// FalseAlarmRate is the rate at which rows count as flagged. Zero means the rate stored in the model.
	FalseAlarmRate float64
}

// withClassesOf fills in the classes that a model was trained with, unless options names one.
func withClassesOf(m *model.Model, options EvalOptions) EvalOptions {
	if !options.classes().Named() {
		options.Normal, options.Anomalous = m.Normal, m.Anomalous
	}
	return options
}

func (o EvalOptions) classes() anomaly.Classes {
	return anomaly.Classes{Normal: o.Normal, Anomalous: o.Anomalous, Mappings: o.MapLabels}
}

// Evaluation says how well a model does on some rows.
type Evaluation struct {
	Rows int `json:"rows"`
	// MSE, MAE and RMSE are means per value, in scaled units. Gaps do not count.
	MSE  float64 `json:"mse"`
	MAE  float64 `json:"mae"`
	RMSE float64 `json:"rmse"`
	// Classification is nil without a classifier or without labels.
	*Classification
	// Detection is nil unless the labels show both normal rows and anomalies.
	*Detection
	// Notes says what a reader of the figures should know, such as labels that match no class.
	Notes []string `json:"notes,omitempty"`
}

// Classification compares predicted classes with labels.
type Classification struct {
	// Accuracy is the share of the Labelled rows that were predicted right.
	// Unmatched rows, whose label is no trained class, count as wrong.
	Accuracy  float64  `json:"accuracy"`
	Labelled  int      `json:"labelled"`
	Unmatched int      `json:"unmatched"`
	Classes   []string `json:"classes"`
	// Confusion counts rows by true class and then by predicted class. It is
	// nil for more than a thousand classes.
	Confusion [][]int `json:"confusion,omitempty"`
	// PerClass follows the order of Classes.
	PerClass []ClassResult `json:"per_class"`
}

// ClassResult says how well one class is found.
type ClassResult struct {
	Class string `json:"class"`
	// Rows counts the rows that have this label, and Recall is the share of them that were predicted so.
	Rows   int     `json:"rows"`
	Recall float64 `json:"recall"`
	// Precision is the share of the predictions of this class that were right, or 0 if there were none.
	Precision float64 `json:"precision"`
}

// Evaluate measures the model on a table. An [Evaluator] does so chunk by chunk.
func (m *Model) Evaluate(t *feature.Table, options EvalOptions) (Evaluation, error) {
	e, err := m.NewEvaluator(options)
	if err != nil {
		return Evaluation{}, err
	}
	if err := e.Add(t); err != nil {
		return Evaluation{}, err
	}
	return e.Result()
}

// Evaluator measures a model on one table after another. One goroutine uses it at a time.
type Evaluator struct {
	model   *Model
	options EvalOptions
	errorSums

	rows              int
	sawLabels         bool
	classes           *feature.LabelMatcher // nil without a classifier
	confusion         *metrics.Confusion
	unmatched         int
	scoring           scoring   // set if the labels can tell anomalies
	series            *Stream   // set too for a series model
	normal, anomalous []float32 // scores
}

type errorSums struct {
	squared, absolute float64
	values            int
}

// NewEvaluator returns an evaluator that has seen no rows.
func (m *Model) NewEvaluator(options EvalOptions) (e *Evaluator, err error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	options = withClassesOf(m.data(), options)
	e = &Evaluator{model: m, options: options}
	if classes := m.Classes(); classes != nil {
		if e.classes, err = m.Schema().LabelMatcher(options.MapLabels...); err != nil {
			return nil, err
		}
		e.confusion = metrics.NewConfusion(len(classes))
	}
	if options.classes().Named() || options.FalseAlarmRate != 0 {
		if e.scoring, err = m.newScoring(ScoreOptions{FalseAlarmRate: options.FalseAlarmRate}); err != nil {
			return nil, err
		}
	}
	e.series, err = m.seriesStream()
	return e, err
}

// Add takes in a table's rows.
func (e *Evaluator) Add(t *feature.Table) error {
	t, labels, err := attachLabels(e.model, t, e.options.Label)
	if err != nil {
		return err
	}
	var predicted []int
	var scores []float32
	if labels != nil && e.classes != nil {
		predicted = make([]int, t.Len())
	}
	scored := labels != nil && e.options.classes().Named()
	if scored && e.series == nil {
		scores = make([]float32, t.Len())
	}
	if err = e.measure(t, predicted, scores); err == nil && scored && e.series != nil {
		scores, err = e.series.values(t)
	}
	if err != nil {
		return err
	}
	e.sawLabels = e.sawLabels || labels != nil
	if err := e.countClasses(t, predicted); err != nil {
		return err
	}
	return e.keepScores(labels, scores)
}

// attachLabels returns t with the column label, if not "", as its labels, and
// those labels, or nil if it has none.
func attachLabels(m *Model, t *feature.Table, label string) (_ *feature.Table, labels []string, err error) {
	if err := m.checkTable(t); err != nil {
		return nil, nil, err
	}
	if labels, err = m.Schema().LabelTexts(t); err != nil || labels != nil && label == "" {
		return t, labels, err
	}
	if g := opaque.Open(t); label == "" && g.SideLabels == nil && g.OwnLabel == "" { // which spares each chunk of images a pass over its columns
		return t, nil, nil
	}
	if labels, err = t.Labels(feature.Options{Label: label}); err != nil || labels == nil {
		return t, nil, err
	}
	t, err = t.WithLabels(labels)
	return t, labels, err
}

// measure adds up the errors, and fills predicted and scores unless they are nil.
func (e *Evaluator) measure(t *feature.Table, predicted []int, scores []float32) error {
	r, classes := e.model.runner(), len(e.model.Classes())
	sums := make([]errorSums, t.Len()/r.BlockRows()+1)
	err := r.EachBlock(t, func(b *model.Block, first int) {
		sum := &sums[first/r.BlockRows()]
		sum.squared, sum.absolute, sum.values = b.Errors()
		if predicted != nil {
			probabilities := b.Classify()
			for row := range b.Rows {
				predicted[first+row] = metrics.Likeliest(probabilities[row*classes:][:classes])
			}
		}
		if scores != nil {
			batch := e.model.scorer.Score(&b.Matrix)
			defer batch.Release()
			copy(scores[first:], batch.Scores)
		}
	})
	if err != nil {
		return err
	}
	e.rows += t.Len()
	for _, sum := range sums {
		e.errorSums = errorSums{e.squared + sum.squared, e.absolute + sum.absolute, e.values + sum.values}
	}
	return nil
}

func (e *Evaluator) countClasses(t *feature.Table, predicted []int) error {
	if predicted == nil {
		return nil
	}
	truth, err := e.classes.Match(t)
	for row, class := range truth {
		if class == feature.UnknownClass {
			e.unmatched++
		}
		if class != feature.Unlabelled {
			e.confusion.Add(int(class), predicted[row])
		}
	}
	return err
}

func (e *Evaluator) keepScores(labels []string, scores []float32) error {
	if scores == nil {
		return nil
	}
	normals, others, err := e.options.classes().Split(labels)
	for _, row := range normals {
		e.normal = append(e.normal, scores[row])
	}
	for _, row := range others {
		e.anomalous = append(e.anomalous, scores[row])
	}
	return err
}

// errorNotes says, by task, what the errors measure where that is not what the model is for.
var errorNotes = map[string]string{
	"fill":    "mse, mae and rmse say how whole rows are rebuilt from their codes, not how well gaps are filled; the mse of training says that",
	"denoise": "mse, mae and rmse compare each image with its denoised self: they say how much is removed, not how clean the result is",
	"series":  "mse, mae and rmse say how single rows are rebuilt from their codes; the scores come from windows of rows",
}

// Result returns the figures for all rows so far. It is an error if there are
// no rows, or labels of which none matches a trained class.
func (e *Evaluator) Result() (Evaluation, error) {
	if e.rows == 0 {
		return Evaluation{}, errors.New("there are no rows to evaluate")
	}
	values := float64(max(e.values, 1))
	result := Evaluation{Rows: e.rows, MSE: e.squared / values, MAE: e.absolute / values, RMSE: math.Sqrt(e.squared / values)}
	if note := errorNotes[e.model.data().Training.Task]; note != "" {
		result.Notes = []string{note}
	}
	if c := e.confusion; c != nil && c.Rows() > 0 {
		notes, err := e.classes.Report()
		if err != nil {
			return Evaluation{}, err
		}
		result.Notes = append(result.Notes, notes...)
		result.Classification = &Classification{
			Accuracy: c.Accuracy(), Labelled: c.Rows(), Unmatched: e.unmatched, Classes: slices.Clone(e.model.Classes()), Confusion: c.Matrix(),
		}
		for i, class := range result.Classes {
			result.PerClass = append(result.PerClass, ClassResult{class, c.Support(i), c.Recall(i), c.Precision(i)})
		}
	}
	if len(e.normal) > 0 && len(e.anomalous) > 0 {
		result.Detection = detect(e.normal, e.anomalous, e.scoring.tail, e.scoring.FalseAlarmRate)
	} else if note := e.whyNoDetection(); note != "" {
		result.Notes = append(result.Notes, note)
	}
	return result, nil
}

func (e *Evaluator) whyNoDetection() string {
	normal, named := cells.Quote(e.options.Normal), e.options.classes().Named()
	switch {
	case !named && (e.options.FalseAlarmRate != 0 || e.sawLabels && e.model.data().Training.Task == "anomaly"):
		return "ROC-AUC needs the class of normal rows; name it with `normal`, or that of anomalies with `anomalous`"
	case !named:
		return ""
	case e.options.Normal == "" && len(e.normal) > 0:
		return fmt.Sprintf("no ROC-AUC, as no label is the class of anomalies, %s", cells.Quote(e.options.Anomalous))
	case e.options.Normal == "" && len(e.anomalous) > 0:
		return fmt.Sprintf("no ROC-AUC, as every label is the class of anomalies, %s", cells.Quote(e.options.Anomalous))
	case len(e.normal) > 0:
		return fmt.Sprintf("no ROC-AUC, as every label is the normal class %s", normal)
	case len(e.anomalous) > 0:
		return fmt.Sprintf("no ROC-AUC, as no label is the normal class %s; name another with `normal`, or use `map-label=LABEL=CLASS`", normal)
	}
	return "no ROC-AUC, as the rows have no labels; give them with `label` or `labels`"
}
