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
	"io"
	"maps"
	"os"
	"sync"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/kernel"
)

// A job is one run as plain data. With the study's rows it is all that execute needs, so it
// can be sent elsewhere as JSON, unless it uses Go functions.
type job struct {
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

	own Method // for its Optimizer and LossFunc
}

// A site is where a job executes. It never changes the result of a counted budget.
type site struct {
	threads     int
	checkpoints evoae.CheckpointStore
	progress    func(done float64)
}

func (p *Plan) newJob(e *entry, run int) (*job, error) {
	j := &job{
		Variant: e.Name, Method: e.Method, Run: run, Metric: errorMetric(p.study.metric()),
		Settings: e.settings, Resolved: e.resolved.Values(), own: e.method,
		Cost: costOf(e.resolved, p.rows.train.Len(), p.rows.schema.Width()),
	}
	if !isFixed(e.Method) {
		j.Seed = e.seed(p.study.Seed, run)
	}
	revision, err := e.method.revision()
	j.ID = hex.EncodeToString(digest(p.rows.checksum, j.Metric, j.Method, j.Resolved, revision, j.Seed, run)[:10])
	return j, err
}

// seed gives every run of every variant a seed of its own, since the rank-sum test assumes
// independent samples. It stays the same when other methods or more runs are added.
func (e *entry) seed(study uint64, run int) uint64 {
	written, _ := e.config()
	// 40 bits are enough to be distinct, and few enough to survive a spreadsheet.
	return binary.BigEndian.Uint64(digest(study, e.method.Title, written.Values(), run)) >> 24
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
	if m.Revision != "" || m.Optimizer == nil && m.LossFunc == nil {
		return m.Revision, nil
	}
	sum, err := programChecksum()
	if err != nil {
		return "", fmt.Errorf("cannot tell whether the code of %s has changed, so set its Revision: %w", m.name(), err)
	}
	return sum, nil
}

var programChecksum = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, program)
	return hex.EncodeToString(hash.Sum(nil)), cmp.Or(err, program.Close())
})

func (j *job) newOutcome(threads int) *Outcome {
	settings := maps.Clone(j.Resolved)
	if !isFixed(j.Method) {
		settings["seed"] = fmt.Sprint(j.Seed)
	}
	return &Outcome{
		Format: FormatVersion, ID: j.ID, Run: j.Run, Seed: j.Seed,
		Version: version(), Kernel: kernel.Family(), Threads: threads, Settings: settings,
	}
}

func (j *job) failed(err error) *Outcome {
	outcome := j.newOutcome(0)
	outcome.Failure = err.Error()
	return outcome
}

// execute trains and measures. The mean row and PCA yield no model.
func (j *job) execute(ctx context.Context, rows *rows, at site) (outcome *Outcome, model *evoae.Model, err error) {
	// A fault in one researcher's optimiser must not end the others' runs.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v", fault)
		}
	}()
	config, err := configOf(j.Method, j.Settings, j.own)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, nil, err
	}
	outcome = j.newOutcome(at.threads)
	config.Threads = at.threads
	if isFixed(j.Method) {
		outcome.Measures, err = measureLinear(ctx, rows, config, j.Metric)
		return outcome, nil, err
	}
	var clock stopwatch
	config.Seed, config.Checkpoints, config.Resume = j.Seed, at.checkpoints, at.checkpoints != nil
	config.Progress = func(p evoae.Progress) {
		if p.Note == "" {
			clock.record(p)
			at.progress(p.Done)
		}
	}
	if model, err = trainOrRestart(ctx, rows, config); err != nil {
		return nil, nil, err
	}
	outcome.Curve = clock.curve(model)
	outcome.Measures, err = measureModel(rows, model, j.Metric, clock.last)
	return outcome, model, err
}

// trainOrRestart starts afresh over a damaged checkpoint: the run's ID says what it held.
func trainOrRestart(ctx context.Context, rows *rows, config evoae.Config) (*evoae.Model, error) {
	model, err := evoae.Train(ctx, rows.train, config)
	if file, ok := config.Checkpoints.(evoae.CheckpointFile); ok && errors.Is(err, evoae.ErrCheckpointDamaged) && file.Remove() == nil {
		return evoae.Train(ctx, rows.train, config)
	}
	return model, err
}
