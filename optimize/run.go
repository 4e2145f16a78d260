package optimize

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// run is what the built-in optimisers have in common.
type run struct {
	Problem
	centre     []float32
	generation int64
}

// spreadSetting belongs to every method that scatters a first generation.
func spreadSetting() Setting {
	return Setting{Name: "spread", Help: "standard deviation of the first generation", Default: 1, Max: largestSetting}
}

// coveringSpread is the share of the bounds' width with which a first generation covers them.
const coveringSpread = 0.25

// scaled returns Defaults that hold only for a run that is scaled to bounds of some width.
func scaled(width float64, settings map[string]float64) Defaults {
	if width == 0 {
		return Defaults{}
	}
	return Defaults{Settings: settings}
}

// largestSetting keeps products of settings and coordinates finite.
const largestSetting = 1e9

func newRun(p Problem) run {
	r := run{Problem: p, centre: kernel.Floats(p.Dimension)}
	if p.Start != nil {
		copy(r.centre, p.Start)
	} else if p.Lower >= 0 || p.Upper <= 0 || p.scale() > 0 {
		middle := (p.Lower + p.Upper) / 2
		if p.Upper == unbounded {
			middle = p.Lower + 1
		} else if p.Lower == -unbounded {
			middle = p.Upper - 1
		}
		for i := range r.centre {
			r.centre[i] = middle
		}
	}
	return r
}

func (r *run) setting(name string) float32 { return float32(r.Settings[name]) }

// key names the random stream of candidate i in this generation.
func (r *run) key(i int) random.Key { return r.keyAt(r.generation, i) }

func (r *run) keyAt(generation int64, i int) random.Key {
	return random.NewKey(r.Seed).With(int(generation), i)
}

// scatter makes x candidate i of the first generation, and returns it.
func (r *run) scatter(x []float32, i int) []float32 {
	if i == 0 && r.Start != nil {
		copy(x, r.centre)
	} else {
		r.draw(x, r.centre, r.key(i), r.setting("spread"))
	}
	return x
}

// draw fills x with normal draws around centre, within the bounds.
func (r *run) draw(x, centre []float32, key random.Key, deviation float32) {
	kernel.Normal(x, key)
	kernel.Combine(x, deviation, x, 1, centre)
	r.clamp(x)
}

func (r *run) clamp(x []float32) { kernel.Clamp(x, r.Lower, r.Upper) }

func (r *run) vector() []float32 { return kernel.Floats(r.Dimension) }

func (r *run) vectors(n int) [][]float32 { return vectors(n, r.Dimension) }

// vectors allocates n vectors in one block, each starting on a cache line.
func vectors(n, dimension int) [][]float32 {
	stride := paddedLength(dimension)
	block, vectors := kernel.Floats(n*stride), make([][]float32, n)
	for i := range vectors {
		vectors[i] = block[i*stride:][:dimension:dimension]
	}
	return vectors
}

func paddedLength(dimension int) int { return (dimension + 15) &^ 15 }

// state lists the generation, then values, then each of the vectors.
func (r *run) state(vectors [][]float32, values ...any) []any {
	state := append([]any{&r.generation}, values...)
	for _, vector := range vectors {
		state = append(state, vector)
	}
	return state
}

// bySpan returns a function that calls update on spans of coordinates, in
// parallel. A span's sums stay in the first cache while a population streams by.
func (r *run) bySpan(update func(lo, hi int)) func() {
	const span = 512
	task := func(_, i int) { update(i*span, min((i+1)*span, r.Dimension)) }
	return func() { r.Runner.Run((r.Dimension+span-1)/span, task) }
}
