package train

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/random"
)

const anomalyTask = "anomaly"

// keepNormalRows narrows a labelled table to the normal class, before its
// schema is fitted, so that the other classes leave no trace in the model.
func (j *job) keepNormalRows() (err error) {
	c := &j.cfg
	if c.Task != anomalyTask {
		return nil
	}
	var labels []string
	if j.schema != nil {
		labels, err = j.schema.LabelTexts(j.table)
	} else {
		labels, err = j.table.Labels(c.FeatureOptions())
	}
	switch {
	case err != nil || labels == nil && c.Normal == "":
		return err
	case labels == nil:
		return badSetting("normal", "needs labels; name their column with --label, or their file with --labels")
	case c.Normal == "":
		return badSetting("normal", "the rows have labels, so --task anomaly needs the class of normal rows, one of %s; "+
			"to train on all rows, leave the labels out with --ignore", listClasses(labels))
	}
	if j.table, err = selectClass(j.table, labels, c.Normal); err == nil {
		j.choose("training on the %d of %d rows whose label is %s", j.table.Len(), len(labels), cells.Quote(c.Normal))
	}
	return err
}

func selectClass(t *feature.Table, labels []string, class string) (*feature.Table, error) {
	rows, _, err := model.SplitNormal(labels, class, nil)
	if err == nil && rows == nil {
		err = badSetting("normal", "no row has the label %s; the labels are %s", cells.Quote(class), listClasses(labels))
	}
	return t.Select(rows), err
}

func listClasses(labels []string) string {
	classes := slices.Compact(slices.Sorted(slices.Values(labels)))
	return cells.QuoteList(slices.DeleteFunc(classes, func(class string) bool { return class == "" }))
}

// scaleValidation scales Config.Validation, less the rows that are labelled as anomalies.
func (j *job) scaleValidation() (sample, error) {
	t := j.cfg.Validation
	labels, err := j.schema.LabelTexts(t)
	if err == nil && labels != nil && j.cfg.Normal != "" {
		t, err = selectClass(t, labels, j.cfg.Normal)
	}
	if err != nil {
		return sample{}, err
	}
	return j.scale(t)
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
	// clock names the time column, or is "" if the rows are shuffled.
	clock string
}

func (j *job) orderRows() ordering {
	if rows, clock := j.schema.Chronology(j.table); len(rows) >= minTimedRows {
		return ordering{rows, clock}
	}
	rows := make([]int, j.table.Len())
	stream := random.NewKey(j.cfg.Seed).With(-1).Stream()
	stream.Permute(rows)
	return ordering{rows: rows}
}

// without splits the rows into the rest and one of several parts.
func (o ordering) without(part, parts int) (rest, taken []int) {
	lo, hi := evenPart(len(o.rows), part, parts)
	return slices.Concat(o.rows[:lo], o.rows[hi:]), o.rows[lo:hi]
}

func (o ordering) source() string {
	if o.clock != "" {
		return model.Latest
	}
	return model.HeldOut
}

// setAside takes the rows to calibrate on away from a method that would train on all.
func (j *job) setAside() {
	if j.cfg.Task != anomalyTask || j.method.calibrates || j.cfg.Validation != nil || j.table.Len() < calibrationParts {
		return
	}
	order := j.orderRows()
	rest, taken := order.without(calibrationParts-1, calibrationParts)
	j.table, j.aside, j.asideSource = j.table.Select(rest), j.table.Select(taken), order.source()
}

// scaled returns the sample in the form that package model takes.
func (s sample) scaled(rows []int) model.Sample {
	matrix := &feature.Matrix{Rows: s.rows.Rows, Width: s.rows.Cols, Values: s.rows.Data, Gaps: s.gaps}
	return model.Sample{Matrix: matrix, Rows: rows}
}

// calibrate lets any model score rows, from the best evidence that the run has.
func (r *run) calibrate(m *model.Model) error {
	e := r.evidence
	if e.Trained.Matrix == nil {
		e.Trained = r.data.scaled(nil)
	}
	switch {
	case r.validation.rows.Rows > 0:
		e.Fresh, e.Source = r.validation.scaled(nil), model.Validation
	case r.aside != nil:
		rows, err := r.scale(r.aside)
		if err != nil {
			return err
		}
		e.Fresh, e.Source = rows.scaled(nil), r.asideSource
	case len(r.heldOut) > 0:
		e.Trained.Rows = allBut(r.data.rows.Rows, r.heldOut)
		e.Fresh, e.Source = r.data.scaled(r.heldOut), model.HeldOut
	}
	e.FalseAlarmRate, m.Normal = r.cfg.FalseAlarmRate, r.cfg.Normal
	if err := m.Calibrate(r.pool, e); err != nil || r.cfg.Task != anomalyTask {
		return err
	}
	r.noteThreshold(m.Calibration)
	m.Training.Notes, m.Training.Rows = r.Notes, e.Trained.Len()
	return nil
}

func allBut(rows int, taken []int) (rest []int) {
	isTaken := make([]bool, rows)
	for _, row := range taken {
		isTaken[row] = true
	}
	for row := range rows {
		if !isTaken[row] {
			rest = append(rest, row)
		}
	}
	return rest
}

func (r *run) noteThreshold(c *model.Calibration) {
	r.note("the threshold flags %.3g%% of normal rows, as calibrated on %d %s rows", 100*c.FalseAlarmRate, c.Rows, c.Source)
	const enoughFlags = 5
	if float64(c.Rows)*c.FalseAlarmRate < enoughFlags {
		r.note("so few rows give only a rough threshold; a reliable one at this rate takes %.0f or more", enoughFlags/c.FalseAlarmRate)
	}
}
