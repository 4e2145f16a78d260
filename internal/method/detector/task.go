// Package detector is the anomaly task.
package detector

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/training"
)

// Task finds anomalies. Its auto trains an ensemble of small denoising
// autoencoders of several recipes, all of which score.
func Task() method.Task {
	auto := training.Method{Name: "auto", Gradient: true, Refuses: []string{"tied", "layerwise", "sparsity"}}
	return method.Task{
		Name: "anomaly", Auto: method.Method{Method: auto, Resolve: resolve, Calibrates: true},
		Select: keepNormalRows, Reserve: reserve, Finish: finish,
	}
}

// keepNormalRows narrows a labelled table to the normal class, before its
// schema is fitted, so that the other classes leave no trace in the model.
func keepNormalRows(r *method.Request) (err error) {
	c := r.Config
	var labels []string
	if r.Schema != nil {
		labels, err = r.Schema.LabelTexts(r.Table)
	} else {
		labels, err = r.Table.Labels(configure.FeatureOptions(c))
	}
	switch {
	case err != nil || labels == nil && c.Normal == "":
		return err
	case labels == nil:
		return configure.Errorf("normal", "needs labels; name their column with `label`, or their file with `labels`")
	case c.Normal == "":
		return configure.Errorf("normal", "the rows have labels, so `task=anomaly` needs the class of normal rows, one of %s; "+
			"to train on all rows, leave the labels out with `ignore`", listClasses(labels))
	}
	if r.Table, err = selectClass(r.Table, labels, c.Normal); err == nil {
		r.Note("training on the %d of %d rows whose label is %s", r.Table.Len(), len(labels), cells.Quote(c.Normal))
	}
	return err
}

func selectClass(t *feature.Table, labels []string, class string) (*feature.Table, error) {
	list, _, err := anomaly.SplitLabels(labels, class, nil)
	if err == nil && list == nil {
		err = configure.Errorf("normal", "no row has the label %s; the labels are %s", cells.Quote(class), listClasses(labels))
	}
	return t.Select(list), err
}

func listClasses(labels []string) string {
	classes := slices.Compact(slices.Sorted(slices.Values(labels)))
	return cells.QuoteList(slices.DeleteFunc(classes, func(class string) bool { return class == "" }))
}

// reserve leaves the anomalies out of the validation rows or, without any, takes
// the rows to calibrate on away from a method that would train on all.
func reserve(r *method.Request, m method.Method) error {
	if r.Validation != nil {
		labels, err := r.Schema.LabelTexts(r.Validation)
		if err == nil && labels != nil && r.Config.Normal != "" {
			r.Validation, err = selectClass(r.Validation, labels, r.Config.Normal)
		}
		return err
	}
	if m.Calibrates || r.Table.Len() < calibrationParts {
		return nil
	}
	var copies rows.Copies
	if r.KeepCopiesTogether {
		set, err := rows.Scale(nil, r.Schema, r.Table)
		if err != nil {
			return err
		}
		copies = set.Copies(nil)
	}
	order := orderRows(r)
	if fold := rows.Folds(order.rows, copies, calibrationParts)[calibrationParts-1]; len(fold.HeldOut) > 0 {
		r.Table, r.Reserved, r.ReservedBy = r.Table.Select(fold.Trained), r.Table.Select(fold.HeldOut), order.source()
	}
	return nil
}

const (
	// One part in calibrationParts of the rows sets the threshold.
	calibrationParts = 5
	// minTimedRows is the fewest rows whose latest part can set a threshold.
	minTimedRows = 100
)

// An ordering lists the rows so that the last are the ones to calibrate on.
type ordering struct {
	rows []int
	// timed says that they follow a column of dates, and are not shuffled.
	timed bool
}

func orderRows(r *method.Request) ordering {
	if list, _ := r.Schema.Chronology(r.Table); len(list) >= minTimedRows {
		return ordering{list, true}
	}
	return ordering{rows: rows.Shuffled(r.Table.Len(), random.NewKey(r.Config.Seed).With(-1))}
}

func (o ordering) source() string {
	if o.timed {
		return model.Latest
	}
	return model.HeldOut
}

func finish(run *driver.Run, _ *method.Data, result *method.Result) {
	const enoughFlags = 5
	c := result.Model.Calibration
	result.Model.Training.Rows -= len(result.HeldOut)
	run.Note("the threshold flags %.3g%% of normal rows, as calibrated on %d %s rows", 100*c.FalseAlarmRate, c.Rows, c.Source)
	if float64(c.Rows)*c.FalseAlarmRate < enoughFlags {
		run.Note("so few rows give only a rough threshold; a reliable one at this rate takes %.0f or more", enoughFlags/c.FalseAlarmRate)
	}
}
