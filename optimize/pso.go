package optimize

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// PSO is particle swarm optimisation with one global best, as in Okada (2020),
// whose values are the defaults. Each coordinate draws its own r1 and r2:
//
//	v = clamp(inertia·v + cognitive·r1·(own best − x) + social·r2·(swarm's best − x), ±velocity)
//	x = x + v
func PSO() Method {
	return Method{
		Name: "pso", Summary: "particle swarm optimisation",
		Population: 100, MinPopulation: 2,
		Settings: []Setting{
			{Name: "inertia", Help: "share of its velocity that a particle keeps", Default: 0.9, Max: 2},
			{Name: "cognitive", Help: "pull towards the particle's own best", Default: 1, Max: 100},
			{Name: "social", Help: "pull towards the swarm's best", Default: 1, Max: 100},
			{Name: "velocity", Help: "largest step of a coordinate", Default: 0.05, Max: largestSetting},
			spreadSetting(),
		},
		Defaults: func(_ int, width float64) Defaults {
			return scaled(width, map[string]float64{"spread": coveringSpread * width, "velocity": 0.02 * width})
		},
		Vectors: func(p Problem) int { return 3*p.Population + 1 },
		New:     newPSO,
	}
}

type pso struct {
	run
	swarm     kernel.Swarm
	x, v, own [][]float32
	ownLosses []float64
	atOwn     []bool // the particle stands on its own best, and x is spare
	leader    int64
}

func newPSO(p Problem) (Optimizer, error) {
	o := &pso{run: newRun(p), ownLosses: unscored(p.Population), atOwn: make([]bool, p.Population)}
	o.x, o.v, o.own = o.vectors(p.Population), o.vectors(p.Population), o.vectors(p.Population)
	o.swarm = kernel.Swarm{
		Inertia: o.setting("inertia"), Cognitive: o.setting("cognitive"), Social: o.setting("social"),
		MaxVelocity: o.setting("velocity"), Lo: p.Lower, Hi: p.Upper,
	}
	return o, nil
}

func (o *pso) Ask(i int) []float32 {
	if o.generation == 0 {
		return o.scatter(o.x[i], i)
	}
	from := o.x[i]
	if o.atOwn[i] {
		from = o.own[i]
	}
	kernel.ParticleStep(o.x[i], from, o.v[i], o.own[i], o.own[o.leader], o.key(i), o.swarm)
	return o.x[i]
}

func (o *pso) Tell(losses []float64) {
	for i, loss := range losses {
		if o.atOwn[i] = loss < o.ownLosses[i] || o.generation == 0; o.atOwn[i] {
			o.own[i], o.x[i], o.ownLosses[i] = o.x[i], o.own[i], loss
		}
		if loss < o.ownLosses[o.leader] {
			o.leader = int64(i)
		}
	}
	o.generation++
}

func (o *pso) State() []any {
	return o.state(slices.Concat(o.x, o.v, o.own), o.ownLosses, o.atOwn, &o.leader)
}
