// Package blackbox makes a training method of any optimiser that sees only
// losses. Its defaults are the set-up of Okada (2020).
package blackbox

import (
	"cmp"
	"maps"
	"runtime"
	"slices"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/shape"
	"github.com/evoae/evoae/internal/method/internal/stack"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

const (
	// Okada's budget: 100 networks for 10,000 generations.
	defaultEvaluations = 1_000_000
	// Okada's genes stay within ±5.
	defaultBound = 5
	// A generation of fewer multiply-adds is over before a second thread has joined in.
	leastSharedWork = 20_000
)

// warmSettings keep a search close to an earlier model. With their usual steps,
// which suit a random start, the methods find nothing better than that model.
var warmSettings = map[string]map[string]float64{
	"pso":     {"spread": 0.005, "velocity": 0.005},
	"es":      {"spread": 0.005, "step": 0.005},
	"ga":      {"spread": 0.02},
	"de":      {"spread": 0.02},
	"snes":    {"sigma": 0.005},
	"cma-es":  {"sigma": 0.005},
	"open-es": {"sigma": 0.01, "rate": 0.002},
}

// Method trains networks with an optimiser.
func Method(m optimize.Method) method.Method {
	bound := optimize.Setting{Name: "bound", Help: "every weight stays within this distance of zero; 0 lifts the limit", Default: defaultBound, Max: 1e15}
	if m.Local {
		bound.Default = 0
	}
	return method.Method{
		Method:  training.Method{Name: m.Name, Summary: m.Summary, Settings: append(slices.Clone(m.Settings), bound), Refuses: []string{"epochs", "sparsity"}},
		Resolve: func(r *method.Request) (method.Plan, error) { return resolve(r, m, bound) }, CustomLoss: true,
	}
}

type plan struct {
	shape.Shape
	optimiser optimize.Method
	// problem lacks what differs between the layers of a stack.
	problem     optimize.Problem
	limit       driver.Limit
	custom      training.LossFunc // or nil
	onlyFloat32 bool
}

func resolve(r *method.Request, m optimize.Method, bound optimize.Setting) (_ method.Plan, err error) {
	p := plan{optimiser: m, custom: usersLoss(r.Config), onlyFloat32: r.Config.Precision == "f32", problem: optimize.Problem{Population: r.Config.Population, Settings: map[string]float64{}}}
	if p.Shape, err = shape.Resolve(r, shape.Defaults{Hidden: shape.OneLayer, Activation: network.Sigmoid, Loss: network.MAE}); err != nil {
		return nil, err
	}
	for _, s := range m.Settings {
		if value, warm := warmSettings[m.Name][s.Name]; r.Given(s) || warm && p.Start != nil {
			p.problem.Settings[s.Name] = r.ValueOr(s, value)
		}
	}
	reach := r.Value(bound)
	if p.Start != nil && reach > 0 {
		if largest := float64(max(slices.Max(p.Start), -slices.Min(p.Start))); largest > reach {
			reach, r.Resolved.Set[bound.Name] = largest, largest
			r.Note("the bound is widened to %.3g, which the earlier model's weights reach", largest)
		}
	}
	p.problem.Lower, p.problem.Upper = -float32(reach), float32(reach)
	parts := stack.Parts(p.Shape)
	for _, part := range parts {
		problem := p.problem
		problem.Dimension = part.Net.Size
		if problem, err = m.Resolve(problem); err != nil {
			return nil, configure.Errorf("population", "%v", err)
		}
		p.problem.Population, p.problem.Settings, r.Resolved.Population = problem.Population, problem.Settings, problem.Population
		if err := r.CheckMemory(float64(m.Memory(problem))+p.scoringBytes(r, part.Net), p.Net.Size); err != nil {
			return nil, err
		}
	}
	maps.Copy(r.Resolved.Set, p.problem.Settings)
	p.limit, err = r.Budget(driver.Budget{Evaluations: defaultEvaluations}).Limit(driver.Pace{Evaluations: p.problem.Population, Phases: len(parts)})
	return p, err
}

// scoringBytes is the rows and the scorers' copies of them, or for a Go function each thread's outputs for all of them.
func (p plan) scoringBytes(r *method.Request, net *network.Network) float64 {
	if p.custom == nil {
		return 2.5 * r.DataBytes()
	}
	return r.DataBytes() + float64(cmp.Or(r.Config.Threads, runtime.GOMAXPROCS(0)))*float64(network.PassBytes(net, r.Table.Len()))
}

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	return stack.Fit(run, p.Shape, data.Rows.Held(), func(part *stack.Part) (bool, error) {
		if p.custom != nil {
			part.Phase.LossName = configure.CustomLossName
		}
		return part.Drive(run, p.limit, func() (driver.Loop, error) { return p.start(run, part) })
	})
}

func (p plan) start(run *driver.Run, part *stack.Part) (driver.Loop, error) {
	problem, pool := p.problem, run.Pool
	if p.custom == nil && float64(problem.Population)*float64(part.Rows.Len())*float64(part.Net.Work) < leastSharedWork {
		pool = nil
	}
	problem.Dimension, problem.Seed, problem.Runner, problem.Progress = part.Net.Size, uint64(part.Key), pool, run.Spent
	problem.Evaluations = int64(p.limit.Steps) * int64(problem.Population)
	if p.optimiser.Local && !part.Warm {
		part.Net.Initialise(part.Params, part.Key)
	}
	if p.optimiser.Local || part.Warm {
		if problem.Start = slices.Clone(part.Params); problem.Upper > 0 {
			kernel.Clamp(problem.Start, problem.Lower, problem.Upper)
		}
	}
	search, err := optimize.NewSearch(p.optimiser, problem)
	l := &searchLoop{run: run, pool: pool, part: part, search: search, losses: make([]float64, problem.Population)}
	l.exact, l.approximate = p.losses(part, pool.Threads())
	l.scoreTask = l.score
	return l, err
}
