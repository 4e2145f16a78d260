package kernel

import "github.com/evoae/evoae/internal/random"

// The draw for element i is a hash of the key and i. So a key gives the same
// draws whenever it is used, and independent draws need keys of their own.

func halves(key random.Key) (uint32, uint32) { return uint32(key), uint32(key >> 32) }

// Uniform fills dst with draws between lo and hi.
func Uniform(dst []float32, key random.Key, lo, hi float32) {
	key0, key1 := halves(key)
	active.uniform(dst, key0, key1, lo, hi-lo)
}

// Normal fills dst with standard normal draws.
func Normal(dst []float32, key random.Key) {
	key0, key1 := halves(key)
	active.normal(dst, key0, key1)
}

// Blend takes each element of dst from y with probability p, and otherwise from x.
func Blend(dst, x, y []float32, key random.Key, p float32) {
	sameLength(dst, x, y)
	key0, key1 := halves(key)
	active.blend(dst, x, y, key0, key1, p)
}

// Jitter sets dst to x plus uniform steps within ±reach, clamped to [lo, hi].
func Jitter(dst, x []float32, key random.Key, reach, lo, hi float32) {
	sameLength(dst, x)
	key0, key1 := halves(key)
	active.jitter(dst, x, key0, key1, reach, lo, hi)
}

// Interpolate sets dst to x + u·(y−x), clamped to [lo, hi], with u drawn for
// each element between −alpha and 1+alpha. This is BLX-α crossover.
func Interpolate(dst, x, y []float32, key random.Key, alpha, lo, hi float32) {
	sameLength(dst, x, y)
	key0, key1 := halves(key)
	active.interpolate(dst, x, y, key0, key1, -alpha, 1+2*alpha, lo, hi)
}

// Differential holds the constants of DifferentialTrial.
type Differential struct{ Weight, Greed, Crossover, Lo, Hi float32 }

// DifferentialTrial takes each element of dst from a + Greed·(best−a) + Weight·(b−c)
// with probability Crossover, and otherwise from x. It clamps them to [Lo, Hi].
func DifferentialTrial(dst, x, a, b, c, best []float32, key random.Key, d Differential) {
	sameLength(dst, x, a, b, c, best)
	key0, key1 := halves(key)
	active.differential(dst, x, a, b, c, best, key0, key1, d.Crossover, d.Weight, -d.Weight, 1-d.Greed, d.Greed, d.Lo, d.Hi)
}

// Swarm holds the constants of ParticleStep.
type Swarm struct {
	Inertia, Cognitive, Social float32
	MaxVelocity, Lo, Hi        float32
}

// ParticleStep moves a particle at x with velocity v, drawing r1 and r2 in
// [0, 1) for each coordinate:
//
//	v = clamp(Inertia·v + Cognitive·r1·(own−x) + Social·r2·(best−x), ±MaxVelocity)
//	dst = clamp(x+v, Lo, Hi)
func ParticleStep(dst, x, v, own, best []float32, key random.Key, s Swarm) {
	sameLength(dst, x, v, own, best)
	key0, key1 := halves(key)
	active.particle(dst, x, v, own, best, key0, key1, s.Inertia, s.Cognitive/(1<<16), s.Social/(1<<16), -s.MaxVelocity, s.MaxVelocity, s.Lo, s.Hi)
}
