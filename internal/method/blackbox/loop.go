package blackbox

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method/internal/stack"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/snapshot"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

// newLoss returns the loss of a genome, for each of several threads to call.
func newLoss(part *stack.Part, custom training.LossFunc, threads int) func(worker int, genome []float32) float64 {
	all := part.Rows.All()
	if custom == nil {
		return network.NewScorer(part.Net, all.Input, all.Known, part.Loss, threads).Loss
	}
	type scratch struct {
		pass           *network.Pass
		codes, outputs [][]float32
	}
	batch, inputs := &network.Batch{Rows: network.Rows(all)}, rowSlices(nil, all.Input)
	workers := make([]scratch, threads)
	for i := range workers {
		workers[i].pass = network.NewPass(part.Net, kernel.NewEngine(nil, kernel.Float32))
	}
	return func(worker int, genome []float32) float64 {
		w := &workers[worker]
		codes, outputs := w.pass.Outputs(genome, batch)
		w.codes, w.outputs = rowSlices(w.codes, codes), rowSlices(w.outputs, outputs)
		return custom(inputs, w.codes, w.outputs)
	}
}

// rowSlices lists the rows of m in room.
func rowSlices(room [][]float32, m kernel.Matrix) [][]float32 {
	room = room[:0]
	for i := range m.Rows {
		room = append(room, slices.Clip(m.Row(i)))
	}
	return room
}

// patience is how long a generation may last and still be finished after a
// cancellation. A longer one is given up, and the last checkpoint stands.
const patience = time.Second

type searchLoop struct {
	run             *driver.Run
	part            *stack.Part
	search          *optimize.Search
	loss, scoreTask func(worker int, genome []float32) float64

	began  time.Time
	gaveUp atomic.Bool
	// Once some loss is finite, candidates that come after the deadline are skipped, and rank last.
	found   atomic.Bool
	skipped atomic.Int64
}

func (l *searchLoop) score(worker int, genome []float32) float64 {
	if l.run.Context.Err() != nil && time.Since(l.began) > patience {
		l.gaveUp.Store(true)
		return math.Inf(1)
	}
	if l.found.Load() && l.run.Overdue() {
		l.skipped.Add(1)
		return math.Inf(1)
	}
	loss := l.loss(worker, genome)
	if !l.found.Load() && kernel.Finite(loss) {
		l.found.Store(true)
	}
	return loss
}

func (l *searchLoop) Step() (driver.Report, error) {
	l.began = time.Now()
	err := l.search.Step(l.scoreTask)
	_, best := l.search.Best()
	work := driver.Report{Loss: best, Evaluations: l.search.Population() - int(l.skipped.Swap(0)), Spoilt: l.gaveUp.Load()}
	if work.Spoilt {
		return work, l.run.Context.Err()
	}
	if l.search.Converged() {
		work.Stop = "converged"
	}
	return work, err
}

func (l *searchLoop) State() snapshot.State { return snapshot.State{}.With("search", l.search) }

func (l *searchLoop) Finish(bool) (driver.Report, error) {
	best, loss := l.search.Best()
	if !kernel.Finite(loss) {
		return driver.Report{}, optimize.ErrNoFiniteLoss
	}
	copy(l.part.Params, best)
	l.part.Best = loss
	return driver.Report{}, nil
}
