package train

import (
	"context"
	"math"
	"math/bits"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

// A candidate is one network of a mini-batch run.
type candidate struct {
	name   string
	net    *network.Network
	recipe recipe
	key    random.Key
	// params holds the start, and then the best state so far. score is that
	// state's loss on the judging rows, or without any on its last batch.
	params []float32
	score  float64
}

// start gives c the earlier model's parameters, or random ones.
func (c *candidate) start(r *run) {
	c.params = kernel.Floats(c.net.Size)
	if r.from != nil {
		copy(c.params, r.inheritedParameters())
		return
	}
	key := c.key
	if r.cfg.Set[evolveSetting.Name] != 0 {
		key = r.key.With(0) // Crossover needs units that mean the same in all parents.
	}
	drawWeights(c.net, c.params, key)
	startOutputsAtMean(c.net, c.params, r.data.rows)
}

// descend trains the candidates side by side, and returns the best, or nil if there is none yet.
func (r *run) descend(rows split, candidates []*candidate) (*candidate, error) {
	return r.descendIn(phase{name: "training", lossName: r.cfg.Loss, share: 1 - r.closingShare()}, rows, candidates)
}

func (r *run) descendIn(p phase, rows split, candidates []*candidate) (best *candidate, err error) {
	if p.limit, err = r.descentLimit(); err != nil {
		return nil, err
	}
	for _, c := range candidates {
		p.result = append(p.result, c.params, &c.score)
	}
	p.start = func() (loop, error) { return r.newDescent(rows, candidates), nil }
	filled, err := r.drive(p)
	if !filled {
		return nil, err
	}
	best = candidates[0]
	for _, c := range candidates {
		if c.score < best.score {
			best = c
		}
	}
	return best, err
}

// closingShare is the part of a time budget to leave for scoring the finished model on all rows.
func (j *job) closingShare() float64 {
	const passes, most = 1.3, 0.5
	if j.cfg.Time == 0 {
		return 0
	}
	return min(passes*float64(j.net.Size)*float64(j.table.Len())/workPerSecond/j.cfg.Time.Seconds(), most)
}

// smallNetwork is the most parameters with which a thread does more for a rival than as a helper.
const smallNetwork = 100_000

// A network whose training loss is above overfitted times its held-out loss may
// only be waiting for the rate to fall.
const overfitted = 0.8

// A descent is the loop of adam and auto: each step gives every candidate one batch.
type descent struct {
	run     *run
	rows    split
	runners []*runner
	// sideBySide gives each candidate a thread, instead of all threads to each in turn.
	sideBySide bool
	// checkEvery is the number of steps between looks at the judging rows.
	checkEvery int
	// improved is the share of the budget that was spent when the best score last fell.
	improved float64
	// generation counts the crossovers of evolved wiring.
	generation int64

	spent    float64
	checking bool
	stepTask func(worker, i int)
}

// A runner is a candidate under training.
type runner struct {
	*candidate
	learner *learner
	judge   *network.Pass
	blocks  []network.Batch
	// loss is that of the last batch, and judged that of the last check.
	loss, judged float64
}

func (r *run) newDescent(rows split, candidates []*candidate) *descent {
	d := &descent{run: r, rows: rows, sideBySide: r.net.Size <= smallNetwork && len(candidates) > 1}
	d.stepTask = d.advance
	// Checks take a twentieth of the time. A power of two puts them on the learning curve.
	d.checkEvery = 1 << bits.Len(uint(max(8, 5*rows.judge.Rows/r.batchRows())))
	for _, c := range candidates {
		engine, exact := r.engine(), kernel.NewEngine(r.pool, kernel.Float32)
		if d.sideBySide {
			exact = kernel.NewEngine(nil, kernel.Float32)
		}
		if r.net.Size <= smallNetwork {
			engine = exact
		}
		u := &runner{candidate: c, judge: network.NewPass(c.net, exact), blocks: make([]network.Batch, kernel.CeilDiv(rows.judge.Rows, blockRows))}
		for b := range u.blocks {
			u.blocks[b].Set(block(rows.judge, b), block(rows.judge, b), nil)
		}
		params := kernel.Floats(c.net.Size)
		copy(params, c.params)
		u.learner = newLearner(c.net, params, c.recipe, r.newFeeder(rows.data, c.key, c.recipe.batch, rows.trained), engine)
		u.learner.feeder.repeats = rows.repeats
		u.learner.wiring, c.score = r.newWiring(c.net), math.Inf(1)
		if rows.judged() {
			d.check(u)
		}
		d.runners = append(d.runners, u)
	}
	return d
}

func (d *descent) step() (report, error) {
	before := d.bestScore()
	d.spent, d.checking = d.run.spent(), d.rows.judged() && (d.run.Step+1)%d.checkEvery == 0
	pool := d.run.pool
	if !d.sideBySide {
		pool = nil
	}
	pool.Run(len(d.runners), d.stepTask)
	d.breedWiring()
	work := d.leaders()
	if !kernel.Finite(work.loss) {
		return work, errDiverged
	}
	work.evaluations, work.gradients = len(d.runners), len(d.runners)
	switch {
	case !d.checking:
		work.heldOut = 0
	case d.bestScore() < before || !kernel.Finite(before):
		d.improved = d.spent
	case d.spent-d.improved > d.run.cfg.Set["patience"] && work.loss < overfitted*work.heldOut:
		work.stop = "converged"
	}
	return work, nil
}

func (d *descent) advance(_, i int) {
	u := d.runners[i]
	u.loss = u.learner.learn(d.run.Step, d.spent).Reconstruction / float64(u.net.Inputs)
	if d.checking {
		d.check(u)
	}
}

// check keeps the present state if it is the best so far. Without judging rows the latest is.
func (d *descent) check(u *runner) {
	u.judged = 0
	for b := range u.blocks {
		sum := u.judge.Forward(u.learner.params, &u.blocks[b], network.Objective{Loss: u.recipe.objective.Loss, Scale: 1}).Reconstruction
		if repeats := d.rows.judgeRepeats; repeats != nil {
			lo, hi := evenPart(len(repeats), b, len(u.blocks))
			sum -= discount(u.judge, repeats[lo:hi], 1)
		}
		u.judged += sum / float64(len(d.rows.judge.Data))
	}
	if !d.rows.judged() {
		u.judged, u.score = u.loss, math.Inf(1)
	}
	if u.judged < u.score && !u.learner.wiring.pending() {
		u.score = u.judged
		copy(u.params, u.learner.params)
	}
}

// leaders reports the lowest losses, which are infinite if every candidate has diverged.
func (d *descent) leaders() report {
	lowest := report{loss: math.Inf(1), heldOut: math.Inf(1)}
	for _, u := range d.runners {
		if u.loss < lowest.loss {
			lowest.loss = u.loss
		}
		if u.judged < lowest.heldOut {
			lowest.heldOut = u.judged
		}
	}
	return lowest
}

func (d *descent) bestScore() float64 {
	best := math.Inf(1)
	for _, u := range d.runners {
		best = min(best, u.score)
	}
	return best
}

func (d *descent) state() []any {
	state := []any{&d.improved, &d.generation}
	for _, u := range d.runners {
		state = append(append(state, u.params, &u.score, &u.loss), u.learner.state()...)
	}
	return state
}

func (d *descent) finish(bool) (report, error) {
	for _, u := range d.runners {
		if w := u.learner.wiring; w != nil {
			w.complete(u.learner.params)
		}
		d.check(u)
	}
	if !kernel.Finite(d.bestScore()) {
		return report{}, errDiverged
	}
	return report{}, nil
}

// trainingLoss returns the loss on all training rows, also after a cancellation.
func (r *run) trainingLoss(net *network.Network, params []float32) float64 {
	losses, _ := meanLosses(context.Background(), r.pool, net, r.cfg.loss(), r.data.rows, params) // Only a context fails it.
	return losses[0]
}
