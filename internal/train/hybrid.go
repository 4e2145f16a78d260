package train

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

// The hybrid loop's random streams, under a target's key.
const (
	weightStream = iota
	maskStream
	batchStream
	childStream
)

var errDiverged = errors.New("training diverged, and every loss is NaN or infinite; lower the step with --set rate=N, or scale the data")

// hybridLoop is Algorithm 3 of Khan, Li and Zhao (2017). Each generation scores
// all chromosomes, gives the fittest one gradient step, and replaces the rest
// with their children. A masked weight is an exact zero, so crossover and
// mutation hand the mask on with the gene.
type hybridLoop struct {
	hybrid
	run    *run
	target *target

	chromosomes [][]float32
	leader      int64 // the fittest of the last generation

	survivors   int
	mutation    float64
	update      kernel.Update
	weights     []network.Span
	weightCount int

	wiring    *wiring // nil without Config.Sparsity
	examiner  *examiner
	dealer    *dealer // nil for full batches
	batchRoom []float32
	// The tasks are bound once, because binding allocates.
	descendTask, breedTask func(worker, i int)
	overdue                func() bool
}

func (h hybrid) newLoop(r *run, t *target) *hybridLoop {
	set, size, batch := r.cfg.Set, r.cfg.chromosomes(), r.batchRows()
	l := &hybridLoop{
		hybrid: h, run: r, target: t, survivors: size - int(set["drop"]), mutation: set["mutation"],
		update:  kernel.Update{Rate: float32(cmp.Or(set["rate"], safeRate(t))), Decay: float32(set["decay"]), KeepZeros: set["regrow"] == 0},
		weights: t.net.Weights(), wiring: r.newWiring(t.net),
	}
	l.descendTask, l.breedTask, l.overdue = l.descend, l.breed, r.overdue
	for _, span := range l.weights {
		l.weightCount += span.Len
	}
	for i := range size {
		l.chromosomes = append(l.chromosomes, l.firstChromosome(i, set["variation"]))
	}
	l.examiner = newExaminer(t.net, r.engine(), t.loss, l.chromosomes, l.survivors, batch)
	if batch < t.rows.Rows {
		l.dealer, l.batchRoom = newDealer(t.key.With(batchStream), t.rows.Rows, batch), kernel.Floats(batch*t.rows.Cols)
	} else {
		l.examiner.setRows(t.rows)
	}
	return l
}

// firstChromosome draws weights, and masks some as in the paper's Algorithm 1.
// After an earlier model, the first chromosome is that model as it was.
func (l *hybridLoop) firstChromosome(i int, variation float64) []float32 {
	t := l.target
	genes := kernel.Floats(t.net.Size)
	if t.warm {
		copy(genes, t.params)
	} else {
		drawWeights(t.net, genes, t.key.With(weightStream, i))
	}
	if most := int(variation * float64(l.weightCount)); most > 0 && (i > 0 || !t.warm) {
		stream := t.key.With(maskStream, i).Stream()
		for range 1 + stream.IntN(most) {
			genes[l.randomWeight(&stream)] = 0
		}
	}
	return genes
}

// randomWeight returns the position of a gene that is not a bias.
func (l *hybridLoop) randomWeight(stream *random.Stream) int {
	i, span := stream.IntN(l.weightCount), 0
	for ; i >= l.weights[span].Len; span++ {
		i -= l.weights[span].Len
	}
	return l.weights[span].Start + i
}

func (l *hybridLoop) step() (report, error) {
	e := l.examiner
	if l.dealer != nil {
		e.setRows(gather(l.batchRoom, l.target.rows, l.dealer.deal(l.run.Step)))
	}
	if err := e.examine(l.run.ctx, l.overdue); err != nil {
		return report{}, err
	}
	if !kernel.Finite(e.losses[e.order[0]]) {
		return report{}, errDiverged
	}
	l.leader = int64(e.order[0])
	l.each(l.survivors, l.descendTask)
	l.each(len(l.chromosomes)-l.survivors, l.breedTask)
	if l.wiring != nil {
		l.rewire()
	}
	return report{loss: e.losses[l.leader], evaluations: len(l.chromosomes), gradients: l.survivors}, nil
}

// each runs a task on n chromosomes, on the pool if they are large enough to repay it.
func (l *hybridLoop) each(n int, task func(worker, i int)) {
	const worthThreads = 16 << 10
	pool := l.run.pool
	if l.target.net.Size < worthThreads {
		pool = nil
	}
	pool.Run(n, task)
}

// descend gives the survivor of a rank its gradient step. Biases are never masked or decayed.
func (l *hybridLoop) descend(_, rank int) {
	i := l.examiner.order[rank]
	genes, gradient := l.chromosomes[i], l.examiner.gradients[i]
	for _, span := range l.weights {
		kernel.Descend(span.Of(genes), span.Of(gradient), l.update)
	}
	for _, layer := range l.target.net.Layers {
		kernel.Descend(layer.Bias.Of(genes), layer.Bias.Of(gradient), kernel.Update{Rate: l.update.Rate})
	}
}

// breed replaces a dropped chromosome by uniform crossover of two survivors,
// and mutates it as in the paper's Algorithm 2.
func (l *hybridLoop) breed(_, child int) {
	key := l.target.key.With(childStream, l.run.Step, child)
	stream := key.Stream()
	genes, best := l.chromosomes[l.examiner.order[l.survivors+child]], l.chromosomes[l.leader]
	kernel.Blend(genes, l.parent(&stream), l.parent(&stream), key.With(0), 0.5)
	// Rounding at random keeps the rate right in networks with few weights.
	for range int(l.mutation*float64(l.weightCount) + stream.Float64()) {
		i := l.randomWeight(&stream)
		genes[i] = l.mutate(best[i])
	}
}

func (l *hybridLoop) parent(stream *random.Stream) []float32 {
	survivors, total := l.examiner.order[:l.survivors], 0.0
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
func (l *hybridLoop) fitness(i int) float64 {
	switch loss := l.examiner.losses[i]; {
	case !l.roulette && kernel.Finite(loss):
		return 1
	case l.target.loss == network.MSE:
		return 1 / math.Sqrt(loss)
	default:
		return 1 / loss
	}
}

func (l *hybridLoop) state() []any {
	state := append([]any{&l.leader}, l.wiring.state()...)
	for _, genes := range l.chromosomes {
		state = append(state, genes)
	}
	return state
}

// finish scores the chromosomes once more, on all rows. In a hurry or after
// the deadline it scores only the last leader.
func (l *hybridLoop) finish(hurry bool) (report, error) {
	t, ctx, finalists := l.target, l.run.ctx, l.chromosomes
	if hurry || l.overdue() {
		ctx, finalists = context.Background(), finalists[l.leader:l.leader+1]
	}
	if l.wiring != nil {
		for _, genes := range finalists {
			l.wiring.complete(genes)
		}
	}
	losses, err := meanLosses(ctx, l.run.pool, t.net, t.loss, t.rows, finalists...)
	if err != nil {
		return report{}, err
	}
	best := 0
	for i, loss := range losses {
		if loss < losses[best] {
			best = i
		}
	}
	if !kernel.Finite(losses[best]) {
		return report{}, errDiverged
	}
	copy(t.params, finalists[best])
	t.best = losses[best]
	return report{loss: t.best, evaluations: len(finalists)}, nil
}
