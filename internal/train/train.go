// Package train turns a table into a model. It holds the tables of tasks and
// methods, and the pipeline that all of them share: resolve, scale, fit, calibrate.
package train

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/training"
)

// Train fits a model to the table. If ctx is cancelled it returns the context's
// error, with the best complete model so far or nil if there is none yet.
func Train(ctx context.Context, t *feature.Table, c training.Config) (*model.Model, error) {
	if err := Check(c); err != nil {
		return nil, err
	}
	checkpoints, err := driver.OpenCheckpoints(ctx, &c)
	if err != nil {
		return nil, err
	}
	defer checkpoints.Close()
	run := driver.NewRun(ctx, &c, checkpoints)
	defer run.Close()

	stored, origin := checkpoints.Stored()
	c, rules := migrate(c, stored, origin)
	j, err := resolve(t, c, rules)
	if err != nil {
		return nil, err
	}
	data, err := scale(run, j, rules)
	if err != nil {
		return nil, err
	}
	if err := checkpoints.Identify(func() driver.Identity { return identify(j, data.Rows, data.Validation, stored) }); err != nil {
		return nil, err
	}
	if c.Resume && !checkpoints.Resuming() {
		run.Say("there is no checkpoint to resume, so training starts from the beginning")
	}
	for _, note := range slices.Concat(j.Schema.Notes(), j.Notes) {
		run.Note("%s", note)
	}
	result, stopped := fit(run, j, data)
	if result == nil {
		return nil, stopped
	}
	if err := calibrate(run, j, data, result); err != nil {
		return nil, err
	}
	return finish(run, j, data, result, stopped), stopped
}

// scale turns the job's tables into rows, and estimates their gaps.
func scale(run *driver.Run, j *job, rules dataRules) (data *method.Data, err error) {
	data = &method.Data{Copies: func() rows.Copies { return nil }}
	if data.Rows, err = scaleTable(run, j, j.Table); err != nil {
		return nil, err
	}
	if j.Validation != nil && j.Validation.Len() > 0 {
		if data.Validation, err = scaleTable(run, j, j.Validation); err != nil {
			return nil, fmt.Errorf("the validation rows: %w", err)
		}
	}
	if rules.copiesTogether {
		data.Copies = sync.OnceValue(func() rows.Copies { return data.Rows.Copies(run.Pool) })
	}
	// A network that learnt on means would overshoot on rows that are filled any better.
	if rules.fillGaps || !data.Rows.HasGaps() && !data.Validation.HasGaps() {
		data.Filler = model.FitFiller(run.Pool, j.Schema, data.Rows.Sample(nil))
		data.Rows.Fill(run.Pool, data.Filler)
		data.Validation.Fill(run.Pool, data.Filler)
	}
	return data, nil
}

func scaleTable(run *driver.Run, j *job, t *feature.Table) (*rows.Set, error) {
	set, err := rows.Scale(run.Pool, j.Schema, t)
	if err != nil || j.Classes == 0 {
		return set, err
	}
	set.Labels, err = j.Schema.Labels(t)
	for i, label := range set.Labels {
		set.Labels[i] = max(label, network.NoLabel)
	}
	return set, err
}

// fit runs the method and then the classifier. With a result, its error is a cancellation.
func fit(run *driver.Run, j *job, data *method.Data) (*method.Result, error) {
	run.Stage(1 - j.classifier.Share())
	result, err := j.plan.Fit(run, data)
	if run.Stage(1); result == nil || err != nil && !run.Cancelled(err) {
		return nil, err
	}
	if j.classifier != nil && kernel.Finite(result.Loss) {
		if err = j.classifier.Fit(run, data, result, err); err != nil && !run.Cancelled(err) {
			return nil, err
		}
	}
	if !kernel.Finite(result.Loss) {
		return nil, errors.New("training ended with a loss that is not a finite number")
	}
	return result, err
}

// calibrate lets any model score rows, from the best evidence that the run has.
func calibrate(run *driver.Run, j *job, data *method.Data, result *method.Result) error {
	m, e := &result.Model, result.Evidence
	if m.Schema, m.Normal, m.Filler = j.Schema, j.Config.Normal, cmp.Or(m.Filler, data.Filler); m.Calibration != nil {
		return nil
	}
	if e.Trained.Matrix == nil {
		e.Trained = data.Rows.Sample(rows.AllBut(data.Rows.Len(), result.HeldOut))
	}
	switch {
	case data.Validation != nil:
		e.Fresh, e.Source = data.Validation.Sample(nil), model.Validation
	case j.Reserved != nil:
		reserved, err := rows.Scale(run.Pool, j.Schema, j.Reserved)
		if err != nil {
			return err
		}
		reserved.Fill(run.Pool, data.Filler)
		e.Fresh, e.Source, e.StandIns = reserved.Sample(nil), j.ReservedBy, nil
	case len(result.HeldOut) > 0:
		e.Fresh, e.Source = data.Rows.Sample(result.HeldOut), cmp.Or(e.Source, model.HeldOut)
	}
	e.FalseAlarmRate = j.Config.FalseAlarmRate
	return anomaly.Calibrate(run.Pool, m, e)
}

// finish records how the model was made.
func finish(run *driver.Run, j *job, data *method.Data, result *method.Result, stopped error) *model.Model {
	settings, _ := json.Marshal(configure.Values(j.Resolved)) // A map of strings always encodes.
	s := &result.Model.Training
	*s = training.Summary{
		Method: j.Resolved.Method, Task: j.task.Name, Settings: settings, Rows: data.Rows.Len(), Loss: configure.LossName(j.Resolved), BestLoss: result.Loss,
	}
	if j.task.Finish != nil {
		j.task.Finish(run, data, result)
	}
	tally := run.Tally()
	s.Evaluations, s.Gradients, s.Generations, s.Stop, s.Notes, s.Curve = tally.Evaluations, tally.Gradients, tally.Steps, tally.Stop, tally.Notes, tally.Curve
	if stopped != nil {
		s.Stop = "interrupted"
	} else {
		run.Done(s.Loss, s.BestLoss)
	}
	return &result.Model
}
