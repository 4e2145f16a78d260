package study

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/study/internal/split"
)

// A dataSet is a [DataSet] that has been read.
type dataSet struct {
	tables  []*feature.Table // the data, and the test file if there is one
	options feature.Options

	// The other fields do not travel with the rows.
	title, path string
	study       *Study
	sources     []split.Source // of each table
	sizes       split.Sizes
	normal      string
	// learnsAnomalies says that a method learns from known ones, so the training rows keep them.
	learnsAnomalies bool
	notes           []string
}

// unmeasured says, by task, what only a caller's own metric can measure.
var unmeasured = map[string]string{"fill": "fills gaps", "denoise": "removes noise", "series": "finds anomalies"}

func readDataSet(s *Study, d DataSet) (*dataSet, error) {
	shared, err := d.Settings.config()
	if err != nil {
		return nil, err
	}
	set := &dataSet{
		title: d.Title, path: d.path, study: s, options: configure.FeatureOptions(&shared), normal: shared.Normal,
		sizes: split.Sizes{
			Train: d.TrainRows, Validation: d.ValidationRows, Test: d.TestRows,
			Validate: slices.ContainsFunc(s.Methods, func(m Method) bool { return m.Sweep.size() > 1 }),
		},
	}
	if detects(s.metric()) && set.normal == "" {
		return nil, set.errorf("metric", "the metric %s needs `task=anomaly`, labels, and their `normal` class", s.metric())
	}
	set.learnsAnomalies = shared.Anomalous != "" || slices.ContainsFunc(s.Methods, func(m Method) bool { return m.Settings["anomalous"] != nil })
	if set.learnsAnomalies && (set.normal == "" || !set.testsAnomalies()) {
		return nil, set.errorf("anomalous", "in a study, `anomalous` needs `normal` for the baselines, and a metric such as `metric=roc_auc`")
	}
	if unseen := unmeasured[shared.Task]; unseen != "" && s.OwnMetric == nil {
		set.notes = append(set.notes, fmt.Sprintf("the metric %s is the error of rebuilding each row as it is, and does not tell how well a model %s", s.metric(), unseen))
	}
	hasTest := d.Test != "" || d.TestTable != nil
	if shared.Task == "series" && (!hasTest || set.sizes != split.Sizes{}) {
		return nil, set.errorf("task", "rows that are drawn at random are no series: give a `test` file, and neither counts of rows nor a method's sweep")
	}
	// Copies matter only in a table that is divided between sides.
	err = set.add(d, "data", d.Table, d.Data, d.Labels, !hasTest || d.ValidationRows > 0 || set.sizes.Validate)
	if err == nil && hasTest {
		if d.TestRows == 0 {
			d.Stratify = "" // A test file that is used whole need not have the column.
		}
		err = set.add(d, "test", d.TestTable, d.Test, d.TestLabels, false)
	}
	return set, err
}

func (set *dataSet) errorf(key, format string, args ...any) error {
	if len(set.study.DataSets) > 1 {
		format, args = "%s: "+format, append([]any{set.title}, args...)
	}
	return set.study.source.errorf(set.path+key, format, args...)
}

// add reads the file of a key, unless the table is given.
func (set *dataSet) add(d DataSet, key string, t *feature.Table, path, labels string, divided bool) (err error) {
	if t == nil {
		read := d.Read
		read.Labels, read.Threads = labels, set.study.Threads
		read.ID, read.Ignore, read.Label, read.Type = set.options.ID, set.options.Ignore, set.options.Label, set.options.Type
		if t, err = dataset.Read(path, read); err != nil {
			return set.errorf(key, "%w", err)
		}
	}
	if t.Len() == 0 {
		return set.errorf(key, "%s has no rows", cmp.Or(path, "the table"))
	}
	source := split.Source{Rows: t.Len(), Key: random.NewKey(set.study.Seed).With(len(set.tables))}
	// Anomalies are rare, so by chance a side could get none.
	if d.Stratify != "" || detects(set.study.metric()) {
		if source.Classes, err = t.Labels(feature.Options{Label: cmp.Or(d.Stratify, set.options.Label)}); err != nil {
			return set.errorf("stratify", "cannot stratify: %w", err)
		}
	}
	if divided {
		if source.First, err = copies(t, set.options, set.study.Threads); err != nil {
			return set.errorf("", "%w", err)
		}
	}
	set.tables, set.sources, set.notes = append(set.tables, t), append(set.sources, source), append(set.notes, t.Notes()...)
	return nil
}

// copies finds the rows whose inputs are equal, whatever their ids and labels.
func copies(t *feature.Table, options feature.Options, threads int) (rows.Copies, error) {
	schema, err := feature.Fit(t, options)
	if err != nil {
		return nil, err
	}
	pool := parallel.NewPool(threads)
	defer pool.Close()
	scaled, err := rows.Scale(pool, schema, t)
	if err != nil {
		return nil, err
	}
	return scaled.Copies(pool), nil
}

// partitions draws the study's splits.
func (set *dataSet) partitions() (parts []*partition, err error) {
	for number := range max(1, set.study.Splits) {
		rows, err := set.draw(number, true)
		if err != nil {
			return nil, err
		}
		if number == 1 && slices.Equal(rows.Train, parts[0].rows.Train) && slices.Equal(rows.Test, parts[0].rows.Test) {
			return nil, set.errorf("splits", "all splits are the same, because every row of data trains and every row of test tests; set `train-rows` or `test-rows`")
		}
		p, err := newPartition(set, number, rows, nil)
		if err != nil {
			return nil, set.errorf("", "%w", err)
		}
		if labels, _ := p.schema.LabelTexts(p.test); set.study.metric() == accuracy && (len(p.schema.Classes) < 2 || labels == nil) {
			return nil, set.errorf("metric", "the metric accuracy needs labels, of two classes or more, on the training and the test rows")
		}
		parts = append(parts, p)
	}
	if set.notes = append(set.notes, parts[0].schema.Notes()...); set.normal != "" && !set.learnsAnomalies {
		use := "training and testing"
		if set.testsAnomalies() {
			use = "training"
		}
		set.notes = append(set.notes, fmt.Sprintf("%s only on the rows whose label is %q", use, set.normal))
	}
	return parts, nil
}

// draw returns the rows of one split.
func (set *dataSet) draw(number int, copiesTogether bool) (split.Parts, error) {
	sources := slices.Clone(set.sources)
	for i := range sources {
		if number > 0 {
			sources[i].Key = sources[i].Key.With(number)
		}
		if !copiesTogether {
			sources[i].First = nil
		}
	}
	parts, err := split.Draw(set.sizes, sources...)
	if few, ok := errors.AsType[*split.TooFewError](err); ok {
		if sources[0].First != nil {
			err = fmt.Errorf("%w (copies of a row stay on one side)", err)
		}
		return parts, set.errorf(few.Part+"_rows", "%w", err)
	}
	if set.normal != "" {
		if err := set.keepNormal(&parts); err != nil {
			return parts, set.errorf("normal", "%w", err)
		}
	}
	return parts, nil
}

// testsAnomalies reports whether the validation and test rows keep their anomalies. An error
// of reconstruction would count a good detector's large errors against it.
func (set *dataSet) testsAnomalies() bool {
	return detects(set.study.metric()) || set.study.OwnMetric != nil
}

// keepNormal narrows a split to the class that anomaly models train on. Their scaling
// follows those rows alone, and the baselines need the same units.
func (set *dataSet) keepNormal(parts *split.Parts) error {
	data, test := set.tables[0], set.tables[len(set.tables)-1]
	for i, side := range []*[]int{&parts.Train, &parts.Validation, &parts.Test} {
		if len(*side) == 0 {
			continue
		}
		labels, err := []*feature.Table{data, data, test}[i].Select(*side).Labels(set.options)
		if err != nil {
			return err
		}
		normal, others, err := anomaly.SplitLabels(labels, set.normal, nil)
		switch name := []string{"training", "validation", "test"}[i]; {
		case len(normal) == 0:
			return cmp.Or(err, fmt.Errorf("no %s row has the label %q", name, set.normal))
		case i > 0 && len(others) == 0 && detects(set.study.metric()):
			return fmt.Errorf("the metric %s needs anomalies, and all %s rows have the label %q", set.study.metric(), name, set.normal)
		case i > 0 && set.testsAnomalies(), set.learnsAnomalies:
			continue
		}
		for k, row := range normal {
			normal[k] = (*side)[row]
		}
		*side = normal
	}
	return nil
}
