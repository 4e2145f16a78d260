package hybrid

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method/internal/stack"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pruning"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/internal/snapshot"
)

// The loop's random streams, under a part's key.
const (
	weightStream = iota
	maskStream
	batchStream
	childStream
)

// loop is Algorithm 3 of Khan, Li and Zhao (2017). Each generation scores
// all chromosomes, gives the fittest one gradient step, and replaces the rest
// with their children. A masked weight is an exact zero, so crossover and
// mutation hand the mask on with the gene.
type loop struct {
	plan
	run  *driver.Run
	part *stack.Part

	chromosomes [][]float32
	leader      int64 // the fittest of the last generation

	update      kernel.Update
	params      []network.Param
	weights     []network.Span
	weightCount int

	wiring  *pruning.Wiring // nil for a dense network
	ranker  *ranker
	sampler rows.Sampler // nil for full batches
	batch   rows.Batch
	// The tasks are bound once, because binding allocates.
	descendTask, recombineTask func(worker, i int)
	overdue                    func() bool
}

func newLoop(p plan, run *driver.Run, part *stack.Part) *loop {
	l := &loop{
		plan: p, run: run, part: part, params: part.Net.Params(), weights: part.Net.Weights(), weightCount: pruning.CountWeights(part.Net),
		update: kernel.Update{Rate: float32(cmp.Or(p.rate, safeRate(part))), Decay: float32(p.decay), KeepZeros: p.masked},
		wiring: pruning.NewWiring(part.Net, p.sparsity),
	}
	l.descendTask, l.recombineTask, l.overdue = l.descend, l.recombine, run.Overdue
	for i := range p.population {
		l.chromosomes = append(l.chromosomes, l.firstChromosome(i))
	}
	l.ranker = newRanker(part.Net, run.Engine(), part.Loss, l.chromosomes, p.survivors, newLayout(p, part.Net))
	if p.fullBatch {
		l.ranker.setRows(network.Rows(part.Rows.All()))
	} else {
		l.sampler = rows.Epochs(part.Key.With(batchStream), rows.Range(0, part.Rows.Len()), p.batchRows)
	}
	return l
}

// firstChromosome draws weights, and masks some as in the paper's Algorithm 1.
// After an earlier model, the first chromosome is that model as it was.
func (l *loop) firstChromosome(i int) []float32 {
	t := l.part
	genes := kernel.Floats(t.Net.Size)
	if t.Warm {
		copy(genes, t.Params)
	} else {
		t.Net.Initialise(genes, t.Key.With(weightStream, i))
	}
	if most := int(l.variation * float64(l.weightCount)); most > 0 && (i > 0 || !t.Warm) {
		stream := t.Key.With(maskStream, i).Stream()
		for range 1 + stream.IntN(most) {
			genes[l.randomWeight(&stream)] = 0
		}
	}
	return genes
}

// randomWeight returns the position of a gene that is not a bias.
func (l *loop) randomWeight(stream *random.Stream) int {
	i, span := stream.IntN(l.weightCount), 0
	for ; i >= l.weights[span].Len; span++ {
		i -= l.weights[span].Len
	}
	return l.weights[span].Start + i
}

func (l *loop) Step() (driver.Report, error) {
	e := l.ranker
	if l.sampler != nil {
		l.part.Rows.Gather(&l.batch, l.sampler.Rows(l.run.Step()), rows.Draw{})
		e.setRows(network.Rows(l.batch.Values))
	}
	if err := e.evaluate(l.run.Context, l.overdue); err != nil {
		return driver.Report{}, err
	}
	if !kernel.Finite(e.losses[e.order[0]]) {
		return driver.Report{}, descent.ErrDiverged
	}
	l.leader = int64(e.order[0])
	l.each(l.survivors, l.descendTask)
	l.each(len(l.chromosomes)-l.survivors, l.recombineTask)
	if l.wiring != nil {
		l.rewire()
	}
	return driver.Report{Loss: e.losses[l.leader], Evaluations: len(l.chromosomes), Gradients: l.survivors}, nil
}

// each runs a task on n chromosomes, on the pool if they are large enough to repay it.
func (l *loop) each(n int, task func(worker, i int)) {
	const worthThreads = 16 << 10
	pool := l.run.Pool
	if l.part.Net.Size < worthThreads {
		pool = nil
	}
	pool.Run(n, task)
}

// descend gives the survivor of a rank its gradient step. Biases are never masked or decayed.
func (l *loop) descend(_, rank int) {
	i := l.ranker.order[rank]
	l.ranker.sumGradient(i)
	genes, gradient := l.chromosomes[i], l.ranker.gradient(i)
	for _, p := range l.params {
		update := l.update
		if p.Role == network.Bias {
			update = kernel.Update{Rate: update.Rate}
		}
		kernel.Descend(p.Of(genes), p.Of(gradient), update)
	}
}

// recombine replaces a dropped chromosome by uniform crossover of two survivors,
// and mutates it as in the paper's Algorithm 2.
func (l *loop) recombine(_, child int) {
	key := l.part.Key.With(childStream, l.run.Step(), child)
	stream := key.Stream()
	genes, best := l.chromosomes[l.ranker.order[l.survivors+child]], l.chromosomes[l.leader]
	kernel.Blend(genes, l.parent(&stream), l.parent(&stream), key.With(0), 0.5)
	// Rounding at random keeps the rate right in networks with few weights.
	for range int(l.mutation*float64(l.weightCount) + stream.Float64()) {
		i := l.randomWeight(&stream)
		genes[i] = l.mutate(best[i])
	}
}

func (l *loop) parent(stream *random.Stream) []float32 {
	survivors, total := l.ranker.order[:l.survivors], 0.0
	for _, i := range survivors {
		total += l.fitness(i)
	}
	spin := total * stream.Float64()
	for _, i := range survivors {
		if spin -= l.fitness(i); spin < 0 {
			return l.chromosomes[i]
		}
	}
	return l.chromosomes[l.leader]
}

// fitness is a survivor's share of the wheel: 1/RMSE in the paper, and 1/loss for other losses.
func (l *loop) fitness(i int) float64 {
	switch loss := l.ranker.losses[i]; {
	case !l.roulette && kernel.Finite(loss):
		return 1
	case l.part.Loss == network.MSE:
		return 1 / math.Sqrt(loss)
	default:
		return 1 / loss
	}
}

// rewire follows a generation, whose own selection and crossover act on the
// masks. The leader's gradient guides all chromosomes.
func (l *loop) rewire() {
	gradient := l.ranker.gradient(int(l.leader))
	if l.wiring.Observe(nil, gradient); l.wiring.Due(l.run.Spent()) {
		for _, genes := range l.chromosomes {
			l.wiring.Rewire(nil, genes, gradient)
		}
	}
}

func (l *loop) State() snapshot.State {
	state := snapshot.State{}.With("leader", &l.leader)
	if l.wiring != nil {
		state = append(state, l.wiring.State()...)
	}
	for i, genes := range l.chromosomes {
		state = state.With(fmt.Sprint("chromosome.", i, ".parameters"), genes)
	}
	return state
}

// Finish scores the chromosomes once more, on all rows. In a hurry or after
// the deadline it scores only the last leader.
func (l *loop) Finish(hurry bool) (driver.Report, error) {
	t, ctx, finalists := l.part, l.run.Context, l.chromosomes
	if hurry || l.overdue() {
		ctx, finalists = context.Background(), finalists[l.leader:l.leader+1]
	}
	if l.wiring != nil {
		for _, genes := range finalists {
			l.wiring.Enforce(genes)
		}
	}
	losses, err := descent.NewEvaluator(l.run.Pool, t.Net, t.Loss).Means(ctx, t.Rows, finalists...)
	if err != nil {
		return driver.Report{}, err
	}
	best := slices.Index(losses, slices.Min(losses))
	if !kernel.Finite(losses[best]) {
		return driver.Report{}, descent.ErrDiverged
	}
	copy(t.Params, finalists[best])
	t.Best = losses[best]
	return driver.Report{Loss: t.Best, Evaluations: len(finalists)}, nil
}
