// Package detector is the anomaly task.
package detector

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/training"
)

// Task finds anomalies. Its auto trains an ensemble of small denoising autoencoders,
// and sets clusters, linear relations, ranges and any known anomalies beside them.
func Task() method.Task {
	auto := training.Method{Name: "auto", Gradient: true, Refuses: []string{"tied", "layerwise", "sparsity"}}
	return method.Task{
		Name: "anomaly", Auto: method.Method{Method: auto, Resolve: resolve, Calibrates: true},
		Select: selectRows, Reserve: reserve, Finish: finish,
	}
}

// selectRows narrows a labelled table to the normal class and the known anomalies,
// before its schema is fitted, so that the other classes leave no trace in the model.
func selectRows(r *method.Request) error {
	c := r.Config
	labels, err := labelsOf(r)
	switch named := configure.FirstSet(c, []string{"normal", "anomalous"}); {
	case err != nil || labels == nil && named == "":
		return err
	case labels == nil:
		return configure.Errorf(named, "needs labels; name their column with `label`, or their file with `labels`")
	case named == "":
		return configure.Errorf("normal", "the rows have labels, so `task=anomaly` needs the class of normal rows, one of %s, or that of known anomalies with `anomalous`; "+
			"to train on all rows, leave the labels out with `ignore`", listClasses(labels))
	}
	known, err := rowsOfClass(labels, "anomalous", c.Anomalous)
	normal, normalErr := rowsOfClass(labels, "normal", c.Normal)
	switch kept := slices.Compact(slices.Sorted(slices.Values(slices.Concat(normal, known)))); {
	case err != nil || normalErr != nil:
		return cmp.Or(err, normalErr)
	case len(known) == len(labels) || len(kept) < len(normal)+len(known):
		return configure.Errorf("anomalous", "no normal or unlabelled rows remain beside those of the class %s", cells.Quote(c.Anomalous))
	case normal != nil:
		r.Table = r.Table.Select(kept)
		r.Note("training on the %d of %d rows whose label is %s", len(normal), len(labels), cells.Quote(c.Normal))
	}
	if known != nil {
		r.Note("learning from %s with the label %s", cells.Counted(len(known), "known anomalous row"), cells.Quote(c.Anomalous))
	}
	return nil
}

func labelsOf(r *method.Request) ([]string, error) {
	if r.Schema != nil {
		return r.Schema.LabelTexts(r.Table)
	}
	return r.Table.Labels(configure.FeatureOptions(r.Config))
}

// rowsOfClass lists the rows of the class that a setting names, if it names one.
func rowsOfClass(labels []string, setting, class string) ([]int, error) {
	if class == "" {
		return nil, nil
	}
	list, _, err := anomaly.SplitLabels(labels, class, nil)
	if err == nil && list == nil {
		err = configure.Errorf(setting, "no row has the label %s; the labels are %s", cells.Quote(class), listClasses(labels))
	}
	return list, err
}

func knownRows(r *method.Request) ([]int, error) {
	if r.Config.Anomalous == "" {
		return nil, nil
	}
	labels, err := labelsOf(r)
	if err != nil {
		return nil, err
	}
	return rowsOfClass(labels, "anomalous", r.Config.Anomalous)
}

func listClasses(labels []string) string {
	classes := slices.Compact(slices.Sorted(slices.Values(labels)))
	return cells.QuoteList(slices.DeleteFunc(classes, func(class string) bool { return class == "" }))
}

// reserve leaves the anomalies out of the validation rows or, without any, takes
// the rows to calibrate on away from a method that would train on all.
func reserve(r *method.Request, m method.Method) error {
	if date := series.EvenlySpaced(r.Schema, r.Table); date != "" {
		r.Note("the rows are evenly spaced by %s; `task=series` also finds what is unusual only in its place in time", cells.Quote(date))
	}
	if r.Config.Anomalous != "" && !m.Calibrates {
		return configure.Errorf("anomalous", "only the method auto learns from known anomalies")
	}
	if r.Validation != nil {
		return keepNormalValidation(r)
	}
	if m.Calibrates || r.Table.Len() < calibrationParts {
		return nil
	}
	var copies rows.Copies
	if !beganInVersion1(r) {
		set, err := rows.Scale(nil, r.Schema, r.Table)
		if err != nil {
			return err
		}
		copies = set.Copies(nil)
	}
	s := newSplit(r, nil)
	if beganInVersion1(r) {
		s = splitOfVersion1(s, r)
		s.parts, s.first = calibrationParts, calibrationParts-1
	}
	s.spare = true
	if fold := s.folds(copies)[0]; len(fold.HeldOut) > 0 {
		r.Table, r.Reserved, r.ReservedBy = r.Table.Select(fold.Trained), r.Table.Select(fold.HeldOut), s.source
	}
	return nil
}

func keepNormalValidation(r *method.Request) error {
	classes := anomaly.Classes{Normal: r.Config.Normal, Anomalous: r.Config.Anomalous}
	labels, err := r.Schema.LabelTexts(r.Validation)
	if err != nil || labels == nil || !classes.Named() {
		return err
	}
	normal, _, err := classes.Split(labels)
	if err == nil && normal == nil {
		return configure.Errorf("validation", "none of its rows is normal; their labels are %s", listClasses(labels))
	}
	r.Validation = r.Validation.Select(normal)
	return err
}

func finish(run *driver.Run, _ *method.Data, result *method.Result) {
	c := result.Model.Calibration
	result.Model.Training.Rows -= len(result.HeldOut)
	run.Note("the threshold flags %.3g%% of normal rows, as calibrated on %d %s rows", 100*c.FalseAlarmRate, c.Rows, c.Source)
	for _, note := range anomaly.RoughNotes(c.Rows, c.FalseAlarmRate) {
		run.Note("%s", note)
	}
}
