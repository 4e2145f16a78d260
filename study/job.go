package study

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/build"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/kernel"
)

// A Job is one run of a study. With the study's [Rows] it is all that it takes to do that run.
type Job struct {
	spec spec
	own  Method // for its Optimizer and LossFunc
}

// spec is the part of a job that is plain data.
type spec struct {
	ID       string   `json:"id"`
	Variant  string   `json:"variant"`
	Method   string   `json:"method"`
	Run      int      `json:"run"`
	Seed     uint64   `json:"seed"`
	Metric   string   `json:"metric"` // of the errors
	Settings Settings `json:"settings"`
	// Resolved is Settings with every default filled in.
	Resolved map[string]string `json:"resolved"`
	Cost     cost              `json:"cost"`
}

// ID is a digest of the run's rows and settings, as in [Outcome].
func (j *Job) ID() string { return j.spec.ID }

// String names the job for a message, such as "run 3 of pso".
func (j *Job) String() string { return fmt.Sprintf("run %d of %s", j.spec.Run, j.spec.Variant) }

// Memory is a rough guess at the bytes that the run takes.
func (j *Job) Memory() int64 { return int64(min(j.spec.Cost.Bytes, 1<<62)) }

// A Site is where a job executes. It never changes the result of a counted budget.
type Site struct {
	Threads int
	// Checkpoints, if not nil, lets the job continue where an earlier call stopped. If it has
	// a method Remove() error, a damaged checkpoint is removed and the run starts afresh.
	Checkpoints evoae.CheckpointStore
	// Progress, if not nil, is given the share of the run that is done.
	Progress func(done float64)
}

func (p *Plan) newJob(e *entry, run int) (*Job, error) {
	j := spec{
		Variant: e.Name, Method: e.Method, Run: run, Metric: errorMetric(p.study.metric()),
		Settings: e.settings, Resolved: configure.Values(&e.resolved),
		Cost: costOf(e.resolved, p.rows.train.Len(), p.rows.schema.Width()),
	}
	if !isFixed(e.Method) {
		j.Seed = e.seed(p.study.Seed, run)
	}
	revision, err := e.method.revision()
	j.ID = hex.EncodeToString(digest(p.rows.checksum, j.Metric, j.Method, j.Resolved, revision, j.Seed, run)[:10])
	return &Job{j, e.method}, err
}

// seed gives every run of every variant a seed of its own, since the rank-sum test assumes
// independent samples. It stays the same when other methods or more runs are added.
func (e *entry) seed(study uint64, run int) uint64 {
	written, _ := e.config()
	// 40 bits are enough to be distinct, and few enough to survive a spreadsheet.
	return binary.BigEndian.Uint64(digest(study, e.method.Title, configure.Values(&written), run)) >> 24
}

func (e *entry) config() (evoae.Config, error) { return configOf(e.Method, e.settings, e.method) }

func configOf(method string, settings Settings, own Method) (evoae.Config, error) {
	config, err := settings.config()
	config.Method, config.Optimizer, config.LossFunc = method, own.Optimizer, own.LossFunc
	return config, err
}

func digest(values ...any) []byte {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // They are only text and whole numbers.
	return hash.Sum(nil)
}

// revision identifies the code of a method's Go functions.
func (m Method) revision() (string, error) {
	if m.Revision != "" || !m.hasFunctions() {
		return m.Revision, nil
	}
	sum, err := build.Checksum()
	if err != nil {
		return "", fmt.Errorf("cannot tell whether the code of %s has changed, so set its Revision: %w", m.name(), err)
	}
	return sum, nil
}

func (m Method) hasFunctions() bool { return m.Optimizer != nil || m.LossFunc != nil }

func (j *spec) newOutcome(threads int) *Outcome {
	settings := maps.Clone(j.Resolved)
	if !isFixed(j.Method) {
		settings["seed"] = fmt.Sprint(j.Seed)
	}
	return &Outcome{
		Format: FormatVersion, ID: j.ID, Run: j.Run, Seed: j.Seed,
		Version: build.Version(), Kernel: kernel.Family(), Threads: threads, Settings: settings,
	}
}

func (j *Job) failed(err error) *Outcome {
	outcome := j.spec.newOutcome(0)
	outcome.Kernel, outcome.Failure = "", err.Error()
	return outcome
}

// Execute trains and measures. The mean row and PCA yield no model. When ctx ends, it
// saves a checkpoint and returns an error.
func (j *Job) Execute(ctx context.Context, rows *Rows, at Site) (outcome *Outcome, model *evoae.Model, err error) {
	// A fault in one researcher's optimiser must not end the others' runs.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v", fault)
		}
	}()
	config, err := configOf(j.spec.Method, j.spec.Settings, j.own)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, nil, err
	}
	outcome = j.spec.newOutcome(at.Threads)
	config.Threads = at.Threads
	var clock stopwatch
	config.Seed, config.Checkpoints, config.Resume = j.spec.Seed, at.Checkpoints, at.Checkpoints != nil
	config.Progress = func(p evoae.Progress) {
		if p.Note != "" {
			return
		}
		if clock.record(p); at.Progress != nil {
			at.Progress(p.Done)
		}
	}
	if model, err = trainOrRestart(ctx, rows, config); err != nil {
		return nil, nil, err
	}
	outcome.Curve = clock.curve(model)
	outcome.Measures, err = measureModel(rows, model, j.spec.Metric, clock.last)
	return outcome, model, err
}

// trainOrRestart starts afresh over a damaged checkpoint: the run's ID says what it held.
func trainOrRestart(ctx context.Context, rows *Rows, config evoae.Config) (*evoae.Model, error) {
	model, err := evoae.Train(ctx, rows.train, config)
	if store, ok := config.Checkpoints.(interface{ Remove() error }); ok && errors.Is(err, evoae.ErrCheckpointDamaged) && store.Remove() == nil {
		return evoae.Train(ctx, rows.train, config)
	}
	return model, err
}
