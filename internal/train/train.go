package train

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/training"
)

// Train fits a model to the table. If ctx is cancelled it returns the context's
// error, with the best complete model so far or nil if there is none yet.
func Train(ctx context.Context, t *feature.Table, c Config) (*model.Model, error) {
	started := time.Now()
	j, err := newJob(t, c)
	if err != nil {
		return nil, err
	}
	r := &run{job: j, ctx: ctx, key: random.NewKey(c.Seed), pool: parallel.NewPool(c.Threads), portion: 1, started: started}
	defer r.pool.Close()
	defer r.closeCheckpoint()
	if err := r.prepare(); err != nil {
		return nil, err
	}
	members, err := r.trainMembers()
	if members == nil || err != nil && !r.cancelledBy(err) {
		return nil, err
	}
	m := r.newModel(members, err != nil)
	if err := r.calibrate(m); err != nil {
		return nil, err
	}
	if err == nil {
		r.tell("done", r.cfg.lossName(), r.loss, r.Steps, 1)
	}
	return m, err
}

func (r *run) prepare() (err error) {
	if r.data, err = r.scale(r.table); err != nil {
		return err
	}
	if r.cfg.Validation != nil {
		if r.validation, err = r.scaleValidation(); err != nil {
			return fmt.Errorf("the validation rows: %w", err)
		}
	}
	if err := r.openCheckpoint(); err != nil {
		return err
	}
	for _, note := range slices.Concat(r.schema.Notes(), r.choices) {
		r.note("%s", note)
	}
	return nil
}

// trainMembers runs the method, and then what follows any method.
func (r *run) trainMembers() (members []model.Member, err error) {
	if r.classifies() {
		r.portion -= classifierShare + r.finetuneShare()
	}
	if r.method.train != nil {
		members, err = r.method.train(r)
	} else {
		members, err = r.fitNetwork(r.method.fit)
	}
	if members == nil || err != nil && !r.cancelledBy(err) {
		return nil, err
	}
	if !kernel.Finite(r.loss) {
		return nil, errors.New("training ended with a loss that is not a finite number")
	}
	r.portion = 1
	if r.classifies() && members[0].Architecture.Classes == 0 {
		err = r.addClassifier(&members[0], err)
	}
	if r.cfg.Finetune && err == nil {
		err = r.finetune(members[0])
	}
	return members, err
}

// cancelledBy reports whether err is the cancellation of the run's context.
func (r *run) cancelledBy(err error) bool { return err != nil && errors.Is(err, r.ctx.Err()) }

func (r *run) newModel(members []model.Member, interrupted bool) *model.Model {
	settings, _ := json.Marshal(r.cfg.Values()) // A map of strings always encodes.
	if interrupted {
		r.Stop = "interrupted"
	}
	return &model.Model{Schema: r.schema, Members: members, Training: training.Summary{
		Method: r.cfg.Method, Task: cmp.Or(r.cfg.Task, "compress"), Settings: settings, Rows: r.data.rows.Rows,
		Loss: r.cfg.lossName(), BestLoss: r.loss, Evaluations: r.Evaluations, Gradients: r.Gradients,
		Generations: r.Steps, Stop: r.Stop, Notes: r.Notes, Curve: r.Curve,
	}}
}
