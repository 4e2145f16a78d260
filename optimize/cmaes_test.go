package optimize

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// pycma gives these for 10 dimensions and 10 samples, from the same formulas.
func TestCMAWeights(t *testing.T) {
	r := cmaRates{weights: make([]float64, 10)}
	r.set(10, 10, false)
	expectNear(t, "the weights", append(r.weights[:5:5], r.muEff), []float64{0.456273, 0.270753, 0.162231, 0.085234, 0.025510, 3.167299}, 1e-6)
	expectNear(t, "the shares of the negative ones", []float64{r.weights[5] / r.weights[9], r.weightSum}, []float64{0.145544, floats.Sum(r.weights)}, 1e-5)
}

// Hansen (2016), equations 41 to 47, recomputed in float64 from the candidates.
func TestCMARule(t *testing.T) {
	const n, lambda = 5, 8
	for _, full := range []float64{n, 0} {
		s := newSearch(t, CMAES(), Problem{Dimension: n, Population: lambda, Settings: map[string]float64{"sigma": 0.3, "full": full}})
		got, sigma := &s.optimizer.(*ipop).cma, 0.3
		mean, pSigma, pC := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
		c := mat.NewSymDense(n, nil)
		for i := range n {
			c.SetSym(i, i, 1)
		}
		for g := 1.0; g <= 12; g++ {
			xs, losses := generation(t, s)
			var cholesky mat.Cholesky
			var a mat.TriDense
			cholesky.Factorize(c)
			cholesky.LTo(&a)
			c.ScaleSym(1-got.c1-got.cMu*floats.Sum(got.weights), c)
			meanY, meanZ := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
			for place, w := range got.weights {
				y, z := mat.NewVecDense(n, xs[ascending(losses)[place]]), new(mat.VecDense)
				y.SubVec(y, mean)
				y.ScaleVec(1/sigma, y)
				if err := z.SolveVec(&a, y); err != nil {
					t.Fatal(err)
				}
				if w > 0 {
					meanY.AddScaledVec(meanY, w, y)
					meanZ.AddScaledVec(meanZ, w, z)
				} else {
					w *= n / max(mat.Dot(z, z), 1e-30)
				}
				c.SymRankOne(c, got.cMu*w, y)
			}
			mean.AddScaledVec(mean, sigma, meanY)
			pSigma.ScaleVec(1-got.cSigma, pSigma)
			pSigma.AddScaledVec(pSigma, math.Sqrt(got.cSigma*(2-got.cSigma)*got.muEff), meanZ)
			if pC.ScaleVec(1-got.cC, pC); mat.Dot(pSigma, pSigma)/(1-math.Pow(1-got.cSigma, 2*g)) < (2+4.0/(n+1))*n {
				pC.AddScaledVec(pC, math.Sqrt(got.cC*(2-got.cC)*got.muEff), meanY)
			}
			c.SymRankOne(c, got.c1, pC)
			for i := range n * n {
				if full == 0 && i/n != i%n {
					c.SetSym(i/n, i%n, 0)
				}
			}
			sigma *= math.Exp(got.cSigma / got.dSigma * (pSigma.Norm(2)/(math.Sqrt2*math.Gamma((n+1)/2.0)/math.Gamma(n/2.0)) - 1))
			expectNear(t, "σ and the mean", []float64{got.sigma, float64(got.mean[0]), float64(got.mean[n-1])}, []float64{sigma, mean.AtVec(0), mean.AtVec(n - 1)}, 1e-3)
			sigma = got.sigma // whose E‖z‖ is an approximation
		}
	}
}

func TestCMAConvergesAfterItsRestarts(t *testing.T) {
	var spent []int64
	for _, restarts := range []float64{0, 2} {
		p := Problem{Start: []float32{3, 3, 3}, Evaluations: 1e6, Settings: map[string]float64{"restarts": restarts}}
		result, err := Minimize(t.Context(), CMAES(), p, func(x []float32) float64 { return 1000 + squares(0, x) })
		if err != nil || result.Stop != Converged || result.Loss > 1000+1e-8 {
			t.Fatalf("got %+v, %v", result, err)
		}
		spent = append(spent, result.Evaluations)
	}
	if spent[0] > 2000 || spent[1] < 3*spent[0] {
		t.Errorf("one run took %d evaluations, and three with growing populations %d", spent[0], spent[1])
	}
}

// Later runs spread a generation over several of the Search's, and may be saved within one.
func TestCMAResumesAtEveryGeneration(t *testing.T) {
	for _, full := range []float64{2, 0} {
		p := Problem{Dimension: 2, Lower: 1, Upper: 2, Settings: map[string]float64{"restarts": 2, "full": full}}
		unbroken, resumed := newSearch(t, CMAES(), p), newSearch(t, CMAES(), p)
		for !unbroken.Converged() {
			var saved bytes.Buffer
			next := newSearch(t, CMAES(), p)
			err := cmp.Or(resumed.Save(&saved), next.Restore(&saved), next.Step(squares), unbroken.Step(squares))
			if resumed = next; err != nil || resumed.Converged() != unbroken.Converged() || unbroken.Generations() > 5000 {
				t.Fatalf("generation %d: %v", unbroken.Generations(), err)
			}
		}
		if x, _ := resumed.Best(); !slices.Equal(resumed.Ask(0), unbroken.Ask(0)) || !slices.Equal(x, []float32{1, 1}) {
			t.Errorf("the resumed run differs, or ended at %v and not in the corner", x)
		}
	}
}

func TestCMALearnsScalesInManyDimensions(t *testing.T) {
	const n = 300
	scales := floats.LogSpan(make([]float64, n), 1, 1e6)
	result, err := Minimize(t.Context(), CMAES(), Problem{Start: slices.Repeat([]float32{1}, n), Evaluations: 150_000}, func(x []float32) (sum float64) {
		for i, value := range x {
			sum += scales[i] * float64(value*value)
		}
		return sum
	})
	if err != nil || result.Loss > 1e-6 {
		t.Errorf("reached %v (%v)", result.Loss, err)
	}
	p, _ := CMAES().Resolve(Problem{Dimension: 1e6})
	if bytes := CMAES().Memory(p); p.Population != 45 || bytes > 500e6 {
		t.Errorf("a million dimensions take %d candidates and %d bytes", p.Population, bytes)
	}
}
