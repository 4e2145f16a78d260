package study

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/build"
	"github.com/evoae/evoae/internal/kernel"
)

// A Job is one run of a study. With the study's [Rows] it is all that it takes to do that run.
type Job struct {
	spec spec
	own  Method // for its Go functions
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
	// Part is the place of its data set and split in the rows, and Split the split's number if there are several.
	Part  int `json:"part"`
	Split int `json:"split"`
	// Start is the seed of the starting weights that it shares with other methods, or 0.
	Start uint64 `json:"start"`
}

const idLength = 20

// identify returns the run's ID on the rows with this checksum.
func (j spec) identify(checksum, revision string) string {
	values := []any{checksum, j.Metric, j.Method, j.Resolved, revision, j.Seed, j.Run}
	if j.Start != 0 {
		values = append(values, j.Start)
	}
	return hex.EncodeToString(digest(values...)[:idLength/2])
}

// ID is a digest of the run's rows and settings, as in [Outcome].
func (j *Job) ID() string { return j.spec.ID }

// String names the job for a message, such as "run 3 of pso".
func (j *Job) String() string {
	name := fmt.Sprintf("run %d of %s", j.spec.Run, j.spec.Variant)
	if j.spec.Split > 0 {
		name += fmt.Sprint(" on split ", j.spec.Split)
	}
	return name
}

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

func (j *Job) newOutcome(threads int) *Outcome {
	settings := maps.Clone(j.spec.Resolved)
	if !isDeterministic(j.spec.Method) {
		settings["seed"] = fmt.Sprint(j.spec.Seed)
	}
	return &Outcome{
		Format: FormatVersion, ID: j.ID(), Run: j.spec.Run, Seed: j.spec.Seed,
		Version: build.Version(), Kernel: kernel.Family(), Threads: threads, Settings: settings,
	}
}

func (j *Job) failed(err error) *Outcome {
	outcome := j.newOutcome(0)
	outcome.Kernel, outcome.Failure = "", withKeys(err.Error())
	return outcome
}

// Execute trains and measures. When ctx ends, it saves a checkpoint and returns an error.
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
	if j.spec.Part < 0 || j.spec.Part >= len(rows.parts) {
		return nil, nil, errors.New("the rows are those of another study")
	}
	part := rows.parts[j.spec.Part]
	if config.Threads = at.Threads; j.spec.Start != 0 {
		if config, err = withStart(ctx, part, config, j.spec.Start); err != nil {
			return nil, nil, err
		}
	}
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
	if model, err = trainOrRestart(ctx, part.train, config); err != nil {
		return nil, nil, err
	}
	if outcome = j.newOutcome(at.Threads); !isDeterministic(j.spec.Method) {
		outcome.Curve = clock.curve(model)
	}
	outcome.Measures, err = measureModel(part, model, j.spec.Metric, clock.last)
	return outcome, model, err
}

// MarshalJSON refuses a job that uses Go functions. Its form is not for keeping.
func (j *Job) MarshalJSON() ([]byte, error) {
	if j.own.hasFunctions() {
		return nil, fmt.Errorf("%s uses Go functions, so it cannot run in another process", j.spec.Variant)
	}
	sent := j.spec
	sent.Settings = Settings{}
	for key, value := range j.spec.Settings {
		sent.Settings[key] = asText(reflect.ValueOf(value))
	}
	return json.Marshal(sent)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (j *Job) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &j.spec) }

func configOf(method string, settings Settings, own Method) (evoae.Config, error) {
	config, err := settings.config()
	config.Method, config.Optimizer, config.LossFunc, config.RowLoss = method, own.Optimizer, own.LossFunc, own.RowLoss
	return config, err
}

func digest(values ...any) []byte {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // They are only text and whole numbers.
	return hash.Sum(nil)
}

// trainOrRestart starts afresh over a damaged checkpoint: the run's ID says what it held.
func trainOrRestart(ctx context.Context, rows *feature.Table, config evoae.Config) (*evoae.Model, error) {
	model, err := evoae.Train(ctx, rows, config)
	if store, ok := config.Checkpoints.(interface{ Remove() error }); ok && errors.Is(err, evoae.ErrCheckpointDamaged) && store.Remove() == nil {
		return evoae.Train(ctx, rows, config)
	}
	return model, err
}

// withStart makes a run begin with the untrained network of a seed, in the shape that its method would choose.
func withStart(ctx context.Context, part *partition, config evoae.Config, seed uint64) (evoae.Config, error) {
	own, err := evoae.Resolve(part.train, config)
	if err != nil {
		return config, err
	}
	read := part.options
	start := evoae.Config{
		Method: untrainedMethod, Seed: seed, Threads: config.Threads, Hidden: own.Hidden, Activation: own.Activation, Tied: own.Tied,
		Scale: read.Scale, Label: read.Label, Ignore: read.Ignore, ID: read.ID, Missing: read.Missing, NotMissing: read.NotMissing, Type: read.Type,
	}
	config.Layerwise = own.Layerwise
	config.From, err = evoae.Train(ctx, part.train, start)
	return config, err
}

// asText spells each value in a setting, since JSON would change large numbers, durations and dates.
func asText(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.Interface, reflect.Pointer:
		return asText(v.Elem())
	case reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = asText(v.Index(i))
		}
		return list
	case reflect.Map:
		entries := map[string]any{}
		for key, value := range v.Seq2() {
			entries[key.String()] = asText(value)
		}
		return entries
	}
	return fmt.Sprint(v.Interface())
}
