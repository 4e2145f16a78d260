package optimize

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
)

// These tests watch only the candidates, and recompute each published rule from them in float64.

// generation runs one, and returns its candidates and their losses.
func generation(t *testing.T, s *Search) (xs [][]float64, losses []float64) {
	for i := range s.Population() {
		x := make([]float64, s.problem.Dimension)
		for j, value := range s.Ask(i) {
			x[j] = float64(value)
		}
		xs, losses = append(xs, x), append(losses, floats.Dot(x, x)+floats.Sum(x))
	}
	if err := s.Tell(losses); err != nil {
		t.Fatal(err)
	}
	return xs, losses
}

func ascending(losses []float64) []int {
	order := make([]int, len(losses))
	floats.Argsort(slices.Clone(losses), order)
	return order
}

func expectNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if distance := floats.Distance(got, want, math.Inf(1)); !(distance <= tolerance) {
		t.Fatalf("%s is off by %v", what, distance)
	}
}

// Okada (2020), equations 10 and 11, with r1 and r2 drawn for each coordinate.
func TestPSORule(t *testing.T) {
	const inertia, c1, c2, limit = 0.7, 0.5, 1.5, 0.8
	s := newSearch(t, PSO(), Problem{Dimension: 400, Population: 6, Settings: map[string]float64{
		"inertia": inertia, "cognitive": c1, "social": c2, "velocity": limit,
	}})
	x, ownLosses := generation(t, s)
	previous, own := x, slices.Clone(x)
	var places []float64 // of each step within its possible range, where only one pull acts
	for range 8 {
		best := own[floats.MinIdx(ownLosses)]
		next, losses := generation(t, s)
		for i := range x {
			for j := range x[i] {
				kept, toOwn, toBest := inertia*(x[i][j]-previous[i][j]), c1*(own[i][j]-x[i][j]), c2*(best[j]-x[i][j])
				lo, hi, step := kept+min(toOwn, 0)+min(toBest, 0), kept+max(toOwn, 0)+max(toBest, 0), next[i][j]-x[i][j]
				if step < max(-limit, min(lo, limit))-1e-5 || step > min(limit, max(hi, -limit))+1e-5 {
					t.Fatalf("a step of %v lies outside [%v, %v] or the limit", step, lo, hi)
				}
				if toOwn == 0 && -limit < lo && hi < limit && hi-lo > 0.01 {
					places = append(places, (step-lo)/(hi-lo))
				}
			}
			if losses[i] < ownLosses[i] {
				own[i], ownLosses[i] = next[i], losses[i]
			}
		}
		previous, x = x, next
	}
	mean, variance := stat.MeanVariance(places, nil)
	expectNear(t, "the uniform pull", []float64{mean, 12 * variance / 2}, []float64{0.5, 0.5}, 0.03)
}

func TestESRule(t *testing.T) {
	const parents, step = 3, 0.1
	s := newSearch(t, ES(), Problem{Dimension: 200, Population: 8, Settings: map[string]float64{"parents": parents, "step": step}})
	all, losses := generation(t, s)
	for range 20 {
		children, childLosses := generation(t, s)
		for _, child := range children {
			if !slices.ContainsFunc(ascending(losses)[:parents], func(p int) bool {
				distance := floats.Distance(child, all[p], math.Inf(1))
				return 0.9*step < distance && distance < step+1e-6
			}) {
				t.Fatal("a child is not one step from any of the best genomes so far")
			}
		}
		all, losses = append(all, children...), append(losses, childLosses...)
	}
}

func TestGARule(t *testing.T) {
	const alpha, mutations, elites = 0.3, 4, 2
	s := newSearch(t, GA(), Problem{Dimension: 500, Population: 12, Settings: map[string]float64{
		"alpha": alpha, "mutation": mutations / 500.0, "elites": elites, "tournament": 3, "spread": 1,
	}})
	adults, losses := generation(t, s)
	var strays, places []float64
	for range 6 {
		children, childLosses := generation(t, s)
		order := ascending(losses)
		for _, child := range children {
			fewest, place := len(child), 0.0
			for i, a := range order {
				for k, b := range order[:i+1] {
					if n := outsideBlend(child, adults[a], adults[b], alpha); n < fewest {
						fewest, place = n, float64(i+k)/2/float64(len(order))
					}
				}
			}
			strays, places = append(strays, float64(fewest)), append(places, place)
		}
		for _, elite := range order[:elites] {
			children, childLosses = append(children, adults[elite]), append(childLosses, losses[elite])
		}
		adults, losses = children, childLosses
	}
	// A mutated gene may land within the blend; the best of three is a quarter of the way down.
	if mean := stat.Mean(strays, nil); mean < 0.4*mutations || mean > 1.2*mutations || slices.Max(strays) > 4*mutations {
		t.Errorf("children have %v genes outside their parents' blend, at most %v", mean, slices.Max(strays))
	}
	expectNear(t, "the parents' mean rank", []float64{stat.Mean(places, nil)}, []float64{0.22}, 0.07)
}

func outsideBlend(child, a, b []float64, alpha float64) (count int) {
	for j, gene := range child {
		if math.Abs(gene-(a[j]+b[j])/2) > (0.5+alpha)*math.Abs(a[j]-b[j])+1e-6 {
			count++
		}
	}
	return count
}

// Storn and Price (1997): DE/rand/1/bin, and its greedier forms.
func TestDERule(t *testing.T) {
	const weight, population, dimension = 0.6, 5, 300
	for _, c := range []struct{ greed, crossover, share float64 }{{0, 0.7, 0.7}, {0.4, 0.7, 0.7}, {1, 0, 1.0 / dimension}} {
		s := newSearch(t, DE(), Problem{Dimension: dimension, Population: population, Settings: map[string]float64{
			"weight": weight, "greed": c.greed, "crossover": c.crossover,
		}})
		members, losses := generation(t, s)
		changed := 0.0
		for range 4 {
			trials, trialLosses := generation(t, s)
			best := members[floats.MinIdx(losses)]
			for i, trial := range trials {
				if !isTrial(trial, members, i, func(a, b, d []float64, j int) float64 {
					return a[j] + c.greed*(best[j]-a[j]) + weight*(b[j]-d[j])
				}) {
					t.Fatalf("greed %v: a trial mixes its member with no mutant of three others", c.greed)
				}
				changed += float64(floats.Count(func(x float64) bool { return x != 0 }, floats.SubTo(make([]float64, dimension), trial, members[i])))
			}
			for i := range trials {
				if trialLosses[i] <= losses[i] {
					members[i], losses[i] = trials[i], trialLosses[i]
				}
			}
		}
		expectNear(t, "the share from the mutant", []float64{changed / (4 * population * dimension) / c.share}, []float64{1}, 0.04)
	}
}

func isTrial(trial []float64, members [][]float64, target int, mutant func(a, b, c []float64, j int) float64) bool {
	others := slices.Delete(slices.Clone(members), target, target+1)
	for _, pick := range combin.Permutations(len(others), 3) {
		fits := true
		for j, value := range trial {
			fits = fits && (value == members[target][j] || math.Abs(value-mutant(others[pick[0]], others[pick[1]], others[pick[2]], j)) < 1e-5)
		}
		if fits {
			return true
		}
	}
	return false
}

// Wierstra et al. (2014), separable NES with its default utilities and rates.
func TestSNESRule(t *testing.T) {
	const samples, d = 9, 600
	s := newSearch(t, SNES(), Problem{Dimension: d, Population: samples + 1, Settings: map[string]float64{"sigma": 0.5, "rate": 1, "sigma-rate": 1}})
	utilities := make([]float64, samples)
	for k := range utilities {
		utilities[k] = max(0, math.Log(samples/2.0+1)-math.Log(float64(k+1)))
	}
	floats.Scale(1/floats.Sum(utilities), utilities)
	floats.AddConst(-1.0/samples, utilities)
	eta := (3 + math.Log(d)) / (5 * math.Sqrt(d))

	mean, sigma := make([]float64, d), slices.Repeat([]float64{0.5}, d)
	var noise []float64
	for range 12 {
		xs, losses := generation(t, s)
		expectNear(t, "the mean", xs[0], mean, 1e-4)
		for j := range d {
			var meanGradient, sigmaGradient float64
			for k, i := range ascending(losses[1:]) {
				z := (xs[1+i][j] - mean[j]) / sigma[j]
				meanGradient, sigmaGradient, noise = meanGradient+utilities[k]*z, sigmaGradient+utilities[k]*(z*z-1), append(noise, z)
			}
			mean[j] += sigma[j] * meanGradient
			sigma[j] *= math.Exp(eta / 2 * sigmaGradient)
		}
	}
	for j, got := range s.optimizer.(*snes).sigma {
		expectNear(t, "sigma", []float64{float64(got)}, sigma[j:j+1], 1e-5)
	}
	expectNear(t, "the noise", []float64{stat.Mean(noise, nil), stat.StdDev(noise, nil)}, []float64{0, 1}, 0.015)
}

// Salimans et al. (2017): mirrored samples, centred ranks and Adam.
func TestOpenESRule(t *testing.T) {
	const samples, d, generations, sigma, final, rate, decay = 10, 600, 10, 0.3, 0.2, 0.05, 0.1
	s := newSearch(t, OpenES(), Problem{Dimension: d, Population: samples + 1, Evaluations: generations * (samples + 1), Settings: map[string]float64{
		"sigma": sigma, "sigma-final": final, "rate": rate, "decay": decay, "momentum": 0.9,
	}})
	want, m, v, deviation := make([]float64, d), make([]float64, d), make([]float64, d), sigma
	for step := 1.0; step <= generations; step++ {
		xs, losses := generation(t, s)
		mean := xs[0]
		expectNear(t, "the mean", mean, want, 1e-4)
		for i := 1; i < samples; i += 2 {
			expectNear(t, "a pair's middle", floats.AddTo(make([]float64, d), xs[i], xs[i+1]), floats.ScaleTo(make([]float64, d), 2, mean), 1e-6)
			expectNear(t, "a sample's deviation", []float64{floats.Distance(xs[i], mean, 2) / math.Sqrt(d) / deviation}, []float64{1}, 0.12)
		}
		cosine := (1 + math.Cos(math.Pi*(step-1)/generations)) / 2
		for j := range d {
			gradient := 0.0
			for k, i := range ascending(losses[1:]) {
				gradient += (float64(k)/(samples-1) - 0.5) * (xs[1+i][j] - mean[j]) / deviation / samples
			}
			m[j], v[j] = 0.9*m[j]+0.1*gradient, 0.999*v[j]+0.001*gradient*gradient
			direction := m[j] / (1 - math.Pow(0.9, step)) / (math.Sqrt(v[j]/(1-math.Pow(0.999, step))) + 1e-8)
			want[j] = mean[j] - rate*cosine*(direction+decay*mean[j])
		}
		deviation = sigma * (final + (1-final)*cosine)
	}
}
