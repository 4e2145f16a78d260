package train

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

// A breed is one way to train a member. Members that learn the data closely
// notice small departures from it, but also learn any anomalies among the
// training rows. Cautious ones do neither, and each is cautious in its own way.
type breed struct {
	activation network.Activation
	// steps is the number of gradient steps in a generation.
	steps int
	// roomy members have layers twice as wide.
	roomy bool
	// halfWired members see half of the columns, and must infer the others.
	halfWired bool
	// central members never see the rows that lie farthest from the centre.
	central bool
	// trimmed is the share of each batch, the worst reconstructed, that is not learnt from.
	trimmed float64
	// noise is the deviation of the noise that is added to the input.
	noise float32
}

// The cautious breeds use tanh, which cannot follow a row out of the region that it has seen.
var breeds = []breed{
	{activation: network.Tanh, steps: 8, central: true, trimmed: 0.1, noise: 0.3},
	{activation: network.ReLU, steps: 32, halfWired: true, trimmed: 0.02, noise: 0.1},
	{activation: network.Tanh, steps: 8, halfWired: true, trimmed: 0.4, noise: 0.3},
	{activation: network.ReLU, steps: 16, roomy: true, trimmed: 0.1, noise: 0.5},
	{activation: network.Tanh, steps: 1, trimmed: 0.15, noise: 0.3},
}

// network returns the breed's variant of the network that the settings describe.
func (b breed) network(j *job) (*network.Network, error) {
	a := network.Architecture{Inputs: j.schema.Width(), Hidden: slices.Clone(j.cfg.Hidden), Activation: b.activation}
	if j.cfg.Activation != "" {
		_ = a.Activation.UnmarshalText([]byte(j.cfg.Activation)) // check has seen the name
	}
	if b.roomy {
		code := a.Code()
		for i := range a.Hidden {
			a.Hidden[i] *= 2
		}
		a.Hidden[len(a.Hidden)-1] = max(code, min(2*code, a.Inputs))
	}
	return network.New(a)
}

const (
	memberBatch = 64
	memberRate  = 0.01
	// centralShare is the share of the rows that a central member sees.
	centralShare = 0.8
)

// A member is one network of the population, under training.
type member struct {
	breed
	net  *network.Network
	key  random.Key
	rows []int // of run.data
	// unwired lists the features that it does not see.
	unwired []int

	params, mean, square []float32 // the last two are Adam's moments
	loss                 float64   // of its last batch, in scaled units
}

// wire chooses the columns that member number index sees. Two members of a breed
// share a shuffle and take one half each, so that every column is hidden from one.
func (r *run) wire(index int) (unwired []int) {
	inputs, sibling := r.schema.Inputs(), index/len(breeds)
	order := make([]int, len(inputs))
	stream := r.key.With(-2, index%len(breeds), sibling/2).Stream()
	stream.Permute(order)
	if sibling%2 == 1 {
		slices.Reverse(order)
	}
	for _, i := range order[:len(order)/2] {
		for f := range inputs[i].Width {
			unwired = append(unwired, inputs[i].Start+f)
		}
	}
	return unwired
}

// initialise starts the last layer small, so that a member begins near the centre row.
func (m *member) initialise() {
	m.mean, m.square = kernel.Floats(m.net.Size), kernel.Floats(m.net.Size)
	for i, layer := range m.net.Layers {
		weights := layer.Connections[0]
		reach := float32(math.Sqrt(3 / float64(weights.Inputs)))
		if i == m.net.OutputLayer() {
			reach /= 10
		}
		kernel.Uniform(weights.Of(m.params), m.key.With(-1, i), -reach, reach)
	}
	m.cutWires(m.params)
}

func (m *member) cutWires(params []float32) {
	first := m.net.Layers[0].Connections[0].Matrix(params)
	for _, f := range m.unwired {
		clear(first.Row(f))
	}
}

// A coach is one worker's memory for training members.
type coach struct {
	run   *run
	units robustUnits

	passes        map[*network.Network]*network.Pass
	batch         network.Batch
	input, target kernel.Matrix
	gradient      []float32
	rows          [memberBatch]int
	errors        [memberBatch]float32
}

func (r *run) newCoach(units robustUnits) *coach {
	width := r.schema.Width()
	return &coach{
		run: r, units: units, passes: map[*network.Network]*network.Pass{},
		input: kernel.NewMatrix(memberBatch, width), target: kernel.NewMatrix(memberBatch, width),
	}
}

// train takes a member through one generation. The rate falls over the second half of the budget.
func (c *coach) train(m *member, generation int, spent float64) {
	if c.passes[m.net] == nil {
		c.passes[m.net] = network.NewPass(m.net, kernel.NewEngine(nil, kernel.Float32))
	}
	if len(c.gradient) < m.net.Size {
		c.gradient = kernel.Floats(m.net.Size)
	}
	pass, gradient := c.passes[m.net], c.gradient[:m.net.Size]
	rate := memberRate * float32(min(1, 2*(1-spent)))
	for step := generation * m.steps; step < (generation+1)*m.steps; step++ {
		c.draw(m, m.key.With(step))
		pass.Forward(m.params, &c.batch, network.Objective{Loss: network.MSE, Scale: 0.5})
		c.trim(pass.OutputDelta(), m.trimmed)
		if (step+1)%m.steps == 0 {
			m.loss = c.scaledLoss(pass.OutputDelta(), m.trimmed)
		}
		pass.Backward(m.params, gradient, false)
		m.cutWires(gradient)
		kernel.Adam(m.params, gradient, m.mean, m.square, kernel.AdamUpdate{
			Update: kernel.Update{Rate: rate}, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-6, Step: step + 1,
		})
	}
}

// draw fills the batch with random rows, and adds noise to its input.
func (c *coach) draw(m *member, key random.Key) {
	stream := key.Stream()
	for i := range c.rows {
		c.rows[i] = m.rows[stream.IntN(len(m.rows))]
		c.units.convert(c.target.Row(i), c.run.data.rows.Row(c.rows[i]))
	}
	kernel.Clamp(c.target.Data, -trainingReach, trainingReach)
	kernel.Normal(c.input.Data, key.With(1))
	kernel.Combine(c.input.Data, m.noise, c.input.Data, 1, c.target.Data)
	c.batch.Set(c.input, c.target, nil)
}

// trim clears the errors of gaps, and those of the worst share of the rows.
func (c *coach) trim(residuals kernel.Matrix, share float64) {
	inputs := c.run.schema.Inputs()
	for i, row := range c.rows {
		for _, gap := range model.GapsOf(c.run.data.gaps, row) {
			clear(residuals.Row(i)[inputs[gap.Input].Start:][:inputs[gap.Input].Width])
		}
		c.errors[i] = float32(kernel.Dot(residuals.Row(i), residuals.Row(i)))
	}
	limit := nthLargest(&c.errors, memberBatch-keptRows(share))
	for i, e := range c.errors {
		if e > limit {
			clear(residuals.Row(i))
		}
	}
}

// nthLargest counts from 0. The errors are not negative and n is small, so it need not sort them.
func nthLargest(errors *[memberBatch]float32, n int) float32 {
	var room [memberBatch]float32
	largest := room[:n+1] // rising
	for _, e := range errors {
		if e > largest[0] {
			i := 1
			for ; i < len(largest) && largest[i] < e; i++ {
				largest[i-1] = largest[i]
			}
			largest[i-1] = e
		}
	}
	return largest[0]
}

func keptRows(trimmed float64) int { return int(memberBatch * (1 - trimmed)) }

func (c *coach) scaledLoss(residuals kernel.Matrix, trimmed float64) float64 {
	for i := range residuals.Rows {
		kernel.Mul(c.target.Row(i), 1, residuals.Row(i), c.units.unit)
	}
	return kernel.Dot(c.target.Data, c.target.Data) / float64(keptRows(trimmed)*residuals.Cols)
}
