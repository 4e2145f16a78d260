package train

import (
	"context"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/optimize"
)

// classifierSettings belong to every method, and need labels.
var classifierSettings = []optimize.Setting{
	{Name: "classifier-steps", Help: "L-BFGS iterations of the softmax classifier", Default: classifierSteps, Min: 1, Max: 1e6, Whole: true},
	{Name: "classifier-decay", Help: "penalty on the classifier's squared weights, against the summed cross-entropy", Default: classifierDecay, Max: 1e9},
}

const (
	classifierSteps = 100
	classifierDecay = 1
	classifierShare = 0.01
	// hurriedRows is how many rows the classifier of an interrupted run sees.
	hurriedRows = 2000
)

// classifies reports whether the model gets a classifier.
func (j *job) classifies() bool { return j.labelled && j.cfg.Task != "anomaly" }

func (j *job) resolveClassifier() error {
	labels, err := j.schema.LabelTexts(j.table)
	if j.labelled = labels != nil; j.classifies() {
		j.fillSet(classifierSettings)
		return nil
	}
	for _, s := range classifierSettings {
		if _, given := j.cfg.Set[s.Name]; given {
			return badSetting("set", "%s needs labels to train a classifier on", s.Name)
		}
	}
	return err
}

// addClassifier fits softmax regression to the member's codes. stopped is the
// error with which the method ended, if it was cancelled.
func (r *run) addClassifier(member *model.Member, stopped error) error {
	c, err := r.newClassifier(*member)
	if err != nil {
		return err
	}
	if stopped == nil {
		_, stopped = r.drive(phase{
			name: "classifier", lossName: "cross-entropy", share: classifierShare, limit: limit{1, "converged"}, aside: true,
			result: []any{c.layer}, start: func() (loop, error) { return c, nil },
		})
	}
	if r.cancelledBy(stopped) {
		c.ctx, c.most = context.Background(), hurriedRows
		if _, err := c.step(); err != nil {
			return err
		}
	}
	if stopped == nil && !r.cfg.Finetune {
		stopped = c.noteAccuracy()
	}
	*member = model.Member{Architecture: c.net.Architecture, Parameters: c.params}
	return stopped
}

// classifier is a phase of one step, which fits the last layer of a network.
type classifier struct {
	run    *run
	ctx    context.Context
	most   int // labelled rows to use
	net    *network.Network
	params []float32
	layer  []float32     // the end of params: weights, then biases
	codes  kernel.Matrix // of the labelled rows, once step has run
}

func (r *run) newClassifier(member model.Member) (*classifier, error) {
	a := member.Architecture
	a.Classes = len(r.schema.Classes)
	net, err := network.New(a)
	if err != nil {
		return nil, err
	}
	params := kernel.Floats(net.Size)
	return &classifier{r, r.ctx, math.MaxInt, net, params, params[copy(params, member.Parameters):], kernel.Matrix{}}, nil
}

func (c *classifier) state() []any { return []any{c.layer} }

func (c *classifier) finish(bool) (report, error) { return report{}, nil }

func (c *classifier) step() (report, error) {
	data := c.labelledRows()
	c.codes = encode(c.run.pool, c.net, c.params, data.rows)
	loss, err := c.fit(c.layer, sample{rows: c.codes, labels: data.labels})
	return report{loss: loss}, err
}

func (c *classifier) fit(layer []float32, codes sample) (loss float64, err error) {
	r := c.run
	s := newSoftmax(kernel.NewEngine(r.pool, kernel.Float32), codes.rows, codes.labels, c.net.Classes, r.cfg.Set["classifier-decay"])
	return s.fit(c.ctx, layer, int(r.cfg.Set["classifier-steps"]))
}

// noteAccuracy tells how well new rows will be classified. The model's classifier
// has learnt from every label, so a second one is fitted without the held-out rows.
func (c *classifier) noteAccuracy() error {
	const fewestRows = 10
	r := c.run
	if len(r.heldOut) < fewestRows || slices.Contains(r.data.labels, network.NoLabel) { // Rows without a label are held out first.
		return nil
	}
	if c.codes.Rows == 0 {
		c.codes = encode(r.pool, c.net, c.params, r.data.rows)
	}
	layer, classes := kernel.Floats(len(c.layer)), c.net.Classes
	if _, err := c.fit(layer, sample{rows: c.codes, labels: r.data.labels}.subset(allBut(c.codes.Rows, r.heldOut))); err != nil {
		return err
	}
	right, scores := 0, make([]float32, classes)
	for _, row := range r.heldOut {
		copy(scores, layer[len(layer)-classes:])
		for i, value := range c.codes.Row(row) {
			kernel.Axpy(scores, value, layer[i*classes:][:classes])
		}
		if slices.Index(scores, slices.Max(scores)) == int(r.data.labels[row]) {
			right++
		}
	}
	r.note("accuracy on %d held-out rows: %.3g%%", len(r.heldOut), 100*float64(right)/float64(len(r.heldOut)))
	return nil
}

// labelledRows returns the rows that have a label, thinned evenly to c.most.
func (c *classifier) labelledRows() sample {
	data := c.run.data
	var rows []int
	for i, label := range data.labels {
		if label != network.NoLabel {
			rows = append(rows, i)
		}
	}
	if len(rows) > c.most {
		for i := range c.most {
			rows[i] = rows[i*len(rows)/c.most]
		}
		rows = rows[:c.most]
	}
	if len(rows) == data.rows.Rows {
		return data
	}
	return data.subset(rows)
}
