package train

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/optimize"
)

const (
	// Okada's budget: 100 networks for 10,000 generations.
	defaultEvaluations = 1_000_000
	// Okada's genes stay within ±5.
	defaultBound = 5
)

// warmSettings keep a search close to an earlier model. With their usual steps,
// which suit a random start, the methods find nothing better than that model.
var warmSettings = map[string]map[string]float64{
	"pso":     {"spread": 0.005, "velocity": 0.005},
	"es":      {"spread": 0.005, "step": 0.005},
	"ga":      {"spread": 0.02},
	"de":      {"spread": 0.02},
	"snes":    {"sigma": 0.005},
	"open-es": {"sigma": 0.01, "rate": 0.002},
}

// blackBox makes a training method of an optimiser that sees only losses.
// Its defaults are the set-up of Okada (2020).
func blackBox(m optimize.Method) *method {
	bound := optimize.Setting{Name: "bound", Help: "every weight stays within this distance of zero; 0 lifts the limit", Default: defaultBound, Max: 1e15}
	if m.Local {
		bound.Default = 0
	}
	b := blackBoxMethod{m}
	return &method{
		name: m.Name, summary: m.Summary, settings: append(slices.Clone(m.Settings), bound),
		refuses: []string{"epochs", "sparsity"}, resolve: b.resolve, fit: b.fit,
	}
}

type blackBoxMethod struct{ optimize.Method }

func (b blackBoxMethod) resolve(j *job) error {
	if err := j.resolveNetwork(shape{hidden: oneLayer, activation: "sigmoid", loss: "mae"}); err != nil {
		return err
	}
	c := &j.cfg
	if !c.hasBudget() {
		c.Evaluations = defaultEvaluations
	}
	if j.from != nil {
		b.resolveWarmStart(j)
	}
	j.fillSet(j.method.settings)
	for _, t := range j.targets() {
		p, err := b.Resolve(b.problem(c, t))
		if err != nil {
			return badSetting("population", "%v", err)
		}
		c.Population = p.Population
		if err := j.checkMemory(float64(b.Memory(p)) + scoringBytes(j, t.net)); err != nil {
			return err
		}
		if _, err := b.limit(c, t); err != nil {
			return err
		}
	}
	return nil
}

// resolveWarmStart keeps the search near the earlier model, and its bounds around it.
func (b blackBoxMethod) resolveWarmStart(j *job) {
	for _, s := range b.Settings {
		if value, ok := warmSettings[b.Name][s.Name]; ok {
			j.fillSet([]optimize.Setting{{Name: s.Name, Default: value}})
		}
	}
	j.fillSet(j.method.settings)
	params, bound := j.inheritedParameters(), j.cfg.Set["bound"]
	if largest := float64(max(slices.Max(params), -slices.Min(params))); bound > 0 && largest > bound {
		j.cfg.Set["bound"] = largest
		j.choose("the bound is widened to %.3g, which the earlier model's weights reach", largest)
	}
}

// scoringBytes is what the scorer adds: a copy of the rows, or for a LossFunc
// each thread's outputs for all of them.
func scoringBytes(j *job, net *network.Network) float64 {
	if j.cfg.LossFunc == nil {
		return float64(j.dataBytes())
	}
	return float64(cmp.Or(j.cfg.Threads, runtime.GOMAXPROCS(0))) * float64(net.PassBytes(j.table.Len()))
}

func (b blackBoxMethod) limit(c *Config, t *target) (limit, error) {
	return c.limit(pace{evaluations: c.Population, phases: t.parts})
}

func (b blackBoxMethod) problem(c *Config, t *target) optimize.Problem {
	bound := float32(c.Set["bound"])
	p := optimize.Problem{
		Dimension: t.net.Size, Lower: -bound, Upper: bound, Population: c.Population,
		Seed: uint64(t.key), Settings: map[string]float64{},
	}
	for _, s := range b.Settings {
		p.Settings[s.Name] = c.Set[s.Name]
	}
	return p
}

func (b blackBoxMethod) fit(r *run, t *target) (filled bool, err error) {
	p := t.phase(r)
	if p.limit, err = b.limit(&r.cfg, t); err != nil {
		return false, err
	}
	p.start = func() (loop, error) {
		problem := b.problem(&r.cfg, t)
		problem.Runner, problem.Progress = r.pool, r.spent
		problem.Evaluations = int64(p.limit.steps) * int64(problem.Population)
		if b.Local && !t.warm {
			drawWeights(t.net, t.params, t.key)
		}
		if b.Local || t.warm {
			problem.Start = slices.Clone(t.params)
			if problem.Upper > 0 {
				kernel.Clamp(problem.Start, problem.Lower, problem.Upper)
			}
		}
		search, err := optimize.NewSearch(b.Method, problem)
		l := &searchLoop{run: r, target: t, search: search, loss: newScore(r, t)}
		l.scoreTask = l.score
		return l, err
	}
	return r.drive(p)
}

// newScore returns the loss of a genome, for each of the pool's workers to call.
func newScore(r *run, t *target) func(worker int, genome []float32) float64 {
	if r.cfg.LossFunc == nil {
		return network.NewScorer(t.net, t.rows, t.loss, r.pool.Threads()).Loss
	}
	type scratch struct {
		pass           *network.Pass
		codes, outputs [][]float32
	}
	batch, rows := new(network.Batch), rowSlices(nil, t.rows)
	batch.Set(t.rows, t.rows, nil)
	workers := make([]scratch, r.pool.Threads())
	for i := range workers {
		workers[i].pass = network.NewPass(t.net, kernel.NewEngine(nil, kernel.Float32))
	}
	return func(worker int, genome []float32) float64 {
		w := &workers[worker]
		codes, outputs := w.pass.Outputs(genome, batch)
		w.codes, w.outputs = rowSlices(w.codes, codes), rowSlices(w.outputs, outputs)
		return r.cfg.LossFunc(rows, w.codes, w.outputs)
	}
}

// rowSlices lists the rows of m in room.
func rowSlices(room [][]float32, m kernel.Matrix) [][]float32 {
	room = room[:0]
	for i := range m.Rows {
		room = append(room, slices.Clip(m.Row(i)))
	}
	return room
}

// patience is how long a generation may last and still be finished after a
// cancellation. A longer one is given up, and the last checkpoint stands.
const patience = time.Second

type searchLoop struct {
	run             *run
	target          *target
	search          *optimize.Search
	loss, scoreTask func(worker int, genome []float32) float64

	began  time.Time
	gaveUp atomic.Bool
	// Once some loss is finite, candidates that come after the deadline are skipped, and rank last.
	found   atomic.Bool
	skipped atomic.Int64
}

func (l *searchLoop) score(worker int, genome []float32) float64 {
	if l.run.ctx.Err() != nil && time.Since(l.began) > patience {
		l.gaveUp.Store(true)
		return math.Inf(1)
	}
	if l.found.Load() && l.run.overdue() {
		l.skipped.Add(1)
		return math.Inf(1)
	}
	loss := l.loss(worker, genome)
	if !l.found.Load() && kernel.Finite(loss) {
		l.found.Store(true)
	}
	return loss
}

func (l *searchLoop) step() (report, error) {
	l.began = time.Now()
	err := l.search.Step(l.scoreTask)
	if l.run.spoilt = l.gaveUp.Load(); l.run.spoilt {
		err = l.run.ctx.Err()
	}
	_, best := l.search.Best()
	return report{loss: best, evaluations: l.search.Population() - int(l.skipped.Swap(0))}, err
}

func (l *searchLoop) state() []any { return []any{l.search} }

func (l *searchLoop) finish(bool) (report, error) {
	best, loss := l.search.Best()
	if !kernel.Finite(loss) {
		return report{}, optimize.ErrNoFiniteLoss
	}
	copy(l.target.params, best)
	l.target.best = loss
	return report{}, nil
}
