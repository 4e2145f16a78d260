package network_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// The reference reads the documented parameter layout in float64, and shares no code with the package.

func activate(a network.Activation, z []float64) []float64 {
	for i, x := range z {
		s := 1 / (1 + math.Exp(-x))
		z[i] = [...]float64{
			network.Linear: x, network.Sigmoid: s, network.Tanh: math.Tanh(x),
			network.ReLU: max(x, 0), network.SiLU: x * s, network.Clip: min(max(x, 0), 1),
		}[a]
	}
	return z
}

type cursor []float64

func (c *cursor) take(n int) (taken []float64) {
	taken, *c = (*c)[:n], (*c)[n:]
	return taken
}

// addProduct adds x·w to z, or x·wᵀ.
func addProduct(z, x, w []float64, transposed bool) {
	for i := range x {
		for j := range z {
			if transposed {
				z[j] += x[i] * w[j*len(x)+i]
			} else {
				z[j] += x[i] * w[i*len(z)+j]
			}
		}
	}
}

func referenceRow(a network.Architecture, params cursor, row []float64) (code, output, probabilities []float64) {
	depth, widths := len(a.Hidden), append([]int{a.Inputs}, a.Hidden...)
	var encoderWeights [][]float64
	h, source := row, row
	for layer := range 2 * depth {
		decoding, activation := layer >= depth, a.Activation
		z := make([]float64, widths[min(layer+1, 2*depth-1-layer)])
		if decoding && a.Tied {
			addProduct(z, h, encoderWeights[2*depth-1-layer], true)
		} else {
			encoderWeights = append(encoderWeights, params.take(len(h)*len(z)))
			addProduct(z, h, encoderWeights[layer], false)
		}
		addProduct(z, []float64{1}, params.take(len(z)), false)
		if layer%depth == depth-1 {
			if activation = a.CodeActivation; decoding {
				activation = a.OutputActivation
			}
			if a.Bypass {
				addProduct(z, source, params.take(len(source)*len(z)), false)
			}
		}
		if h = activate(activation, z); layer == depth-1 {
			code, source = h, h
		}
	}
	probabilities = make([]float64, a.Classes)
	addProduct(probabilities, code, params.take(len(code)*a.Classes), false)
	addProduct(probabilities, []float64{1}, params.take(a.Classes), false)
	total := 0.0
	for _, z := range probabilities {
		total += math.Exp(z)
	}
	for i, z := range probabilities {
		probabilities[i] = math.Exp(z) / total
	}
	return code, h, probabilities
}

// problem is a random network with rows to run it on.
type problem struct {
	net    *network.Network
	loss   network.Loss
	params []float32
	rows   kernel.Matrix
	labels []int32
	// The weights of rows, values and classes are nil until weigh is called.
	weights, known, classWeights []float32
}

func (p *problem) weigh() {
	cycle := func(n int, values ...float32) []float32 { return slices.Repeat(values, n)[:n] }
	p.weights, p.known, p.classWeights = cycle(p.rows.Rows, 0.25, 1, 3), cycle(len(p.rows.Data), 1, 0, 1, 1, 0), cycle(p.net.Classes, 1, 0.5, 4)
}

func weightAt(weights []float32, i int) float64 {
	if weights == nil {
		return 1
	}
	return float64(weights[i])
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i := range x {
		wide[i] = float64(x[i])
	}
	return wide
}

func (p problem) referenceTotals(params []float64, smoothing float64) (totals network.Totals) {
	for i := range p.rows.Rows {
		row := widen(p.rows.Row(i))
		_, output, probabilities := referenceRow(p.net.Architecture, params, row)
		for j, y := range output {
			x := row[j]
			totals.Reconstruction += weightAt(p.weights, i) * weightAt(p.known, i*len(row)+j) * [...]float64{
				network.MSE: (y - x) * (y - x), network.MAE: math.Abs(y - x), network.BCE: -x*math.Log(y) - (1-x)*math.Log(1-y),
			}[p.loss]
		}
		if label := p.labels[i]; label != network.NoLabel {
			weight := weightAt(p.classWeights, int(label))
			totals.Classification -= weight * (1 - smoothing) * math.Log(probabilities[label])
			for _, probability := range probabilities {
				totals.Classification -= weight * smoothing / float64(p.net.Classes) * math.Log(probability)
			}
		}
	}
	return totals
}

func newProblem(a network.Architecture, loss network.Loss, rows int, density float64, seed uint64) problem {
	net, err := network.New(a)
	if err != nil {
		panic(err)
	}
	r := rand.New(rand.NewPCG(seed, 0))
	p := problem{net: net, loss: loss, params: kernel.Floats(net.Size), rows: kernel.NewMatrix(rows, a.Inputs), labels: make([]int32, rows)}
	for i := range p.params {
		p.params[i] = float32(r.NormFloat64() / math.Sqrt(float64(a.Inputs+a.Hidden[0]+8)))
	}
	for i := range p.rows.Data {
		if r.Float64() < density {
			p.rows.Data[i] = r.Float32()
		}
	}
	for i := range p.labels {
		p.labels[i] = int32(r.IntN(a.Classes+1)) - 1
	}
	return p
}

func (p problem) prune(kept float32) {
	kernel.Blend(p.params, make([]float32, len(p.params)), p.params, 1, kept)
}

func drawProblem(t *rapid.T, mostRows int) problem {
	activation := rapid.SampledFrom([]network.Activation{network.Linear, network.Sigmoid, network.Tanh, network.ReLU, network.SiLU, network.Clip})
	a := network.Architecture{
		Inputs:     rapid.IntRange(1, 20).Draw(t, "inputs"),
		Hidden:     rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 5, 11, 16, 50}), 1, 3).Draw(t, "hidden"),
		Activation: activation.Draw(t, "activation"), CodeActivation: activation.Draw(t, "code"), OutputActivation: activation.Draw(t, "output"),
		Tied: rapid.Bool().Draw(t, "tied"), Bypass: rapid.Bool().Draw(t, "bypass"),
		Classes: rapid.SampledFrom([]int{0, 3}).Draw(t, "classes"),
	}
	loss := rapid.SampledFrom([]network.Loss{network.MSE, network.MAE, network.BCE}).Draw(t, "loss")
	if loss == network.BCE {
		a.OutputActivation = network.Sigmoid
	}
	density := rapid.SampledFrom([]float64{0.1, 1}).Draw(t, "density")
	return newProblem(a, loss, rapid.IntRange(1, mostRows).Draw(t, "rows"), density, rapid.Uint64().Draw(t, "seed"))
}

func near(t rapid.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Fatalf("%s: got %g, want %g", what, got, want)
	}
}
