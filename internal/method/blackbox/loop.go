package blackbox

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method/internal/stack"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/snapshot"
	"github.com/evoae/evoae/optimize"
)

// patience is how long a generation may last and still be finished after a
// cancellation. A longer one is given up, and the last checkpoint stands.
const patience = time.Second

// searchLoop ranks each generation by approximate losses, for as long as they
// tell its candidates apart. The best loss so far is always exact.
type searchLoop struct {
	run    *driver.Run
	pool   *parallel.Pool
	part   *stack.Part
	search *optimize.Search

	exact, approximate lossFunc // approximate may be nil
	approximating      bool
	losses             []float64
	scoreTask          func(worker, i int) // bound once, because binding allocates

	began  time.Time
	gaveUp atomic.Bool
	// Once some loss is finite, candidates that come after the deadline are skipped, and rank last.
	found   atomic.Bool
	skipped atomic.Int64
}

func (l *searchLoop) Step() (driver.Report, error) {
	l.began = time.Now()
	l.approximating = l.approximate != nil && (l.approximating || l.search.Generations() == 0)
	l.pool.Run(len(l.losses), l.scoreTask)
	if l.approximating && !l.checkWinner() && !l.run.Overdue() {
		l.approximating = false
		l.pool.Run(len(l.losses), l.scoreTask)
	}
	err := l.search.Tell(l.losses)
	_, best := l.search.Best()
	work := driver.Report{Loss: best, Evaluations: len(l.losses) - int(l.skipped.Swap(0)), Spoilt: l.gaveUp.Load()}
	if work.Spoilt {
		return work, l.run.Context.Err()
	}
	if l.search.Converged() {
		work.Stop = "converged"
	}
	return work, err
}

func (l *searchLoop) score(worker, i int) {
	loss, genome := math.Inf(1), l.search.Ask(i)
	switch {
	case len(genome) != l.part.Net.Size: // for Tell to report
	case l.run.Context.Err() != nil && time.Since(l.began) > patience:
		l.gaveUp.Store(true)
	case l.found.Load() && l.run.Overdue():
		l.skipped.Add(1)
	case l.approximating:
		loss = l.approximate(worker, genome)
	default:
		loss = l.exact(worker, genome)
	}
	if !kernel.Finite(loss) {
		loss = math.Inf(1)
	} else if !l.found.Load() {
		l.found.Store(true)
	}
	l.losses[i] = loss
}

// checkWinner moves all losses so that the lowest is exact. It reports whether
// that step was small beside the winner's lead over most candidates. A winner
// that sets no record is checked only now and then, since the other threads wait.
func (l *searchLoop) checkWinner() (trusted bool) {
	const margin, checkEvery = 4, 16
	least := slices.Min(l.losses)
	if math.IsInf(least, 1) {
		return false
	}
	if _, best := l.search.Best(); least >= best && l.search.Generations()%checkEvery != 0 {
		return true
	}
	exact, rivals := l.exact(0, l.search.Ask(slices.Index(l.losses, least))), 0
	for i, loss := range l.losses {
		lead := loss - least
		if l.losses[i] = exact + lead; !(lead >= margin*math.Abs(exact-least)) {
			rivals++
		}
	}
	return 2*rivals <= len(l.losses)
}

func (l *searchLoop) State() snapshot.State {
	return snapshot.State{}.With("search", l.search).With("approximating", &l.approximating)
}

func (l *searchLoop) Finish(bool) (driver.Report, error) {
	best, loss := l.search.Best()
	if !kernel.Finite(loss) {
		return driver.Report{}, optimize.ErrNoFiniteLoss
	}
	copy(l.part.Params, best)
	l.part.Best = loss
	return driver.Report{}, nil
}
