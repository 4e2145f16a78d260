// Package parallel runs short loops on a fixed set of goroutines. A generation
// can last 300 µs, less than a few goroutine wake-ups, so idle workers spin
// briefly before they park.
package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// spinTime covers the serial work between two loops of a training run.
const spinTime = 200 * time.Microsecond

// Pool is a set of workers. A nil Pool runs everything on its caller.
type Pool struct {
	workers []worker
	task    func(worker, i int)
	round   atomic.Uint64 // counts calls of Run; idle workers watch it
	pending atomic.Int64  // items of this round that have not finished
	failure atomic.Pointer[any]
	closed  atomic.Bool
}

// worker owns a range of items. It gets the same range in every round, which
// keeps their data in its cache; others take from it once theirs are done.
type worker struct {
	left   atomic.Int64
	end    int
	parked atomic.Bool
	wake   chan struct{}
	_      [96]byte // keeps neighbours off this cache line
}

// NewPool starts a pool of threads workers, the caller of Run among them.
// Zero or less means one for each CPU.
func NewPool(threads int) *Pool {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	p := &Pool{workers: make([]worker, threads)}
	for id := range p.workers {
		p.workers[id].wake = make(chan struct{}, 1)
	}
	for id := 1; id < threads; id++ {
		go p.serve(id)
	}
	return p
}

// Threads returns the number of workers.
func (p *Pool) Threads() int {
	if p == nil {
		return 1
	}
	return len(p.workers)
}

// Run calls task for every i in [0, n) and waits for all calls. Calls with the
// same worker, which is below Threads, never overlap. A panic in task reaches
// Run's caller. Run allocates nothing if task is made once and reused. A pool
// runs one loop at a time, so task must not call Run on it.
func (p *Pool) Run(n int, task func(worker, i int)) {
	threads := p.Threads()
	if threads == 1 || n <= 1 {
		for i := range n {
			task(0, i)
		}
		return
	}
	p.task = task
	p.pending.Store(int64(n))
	for id := range p.workers {
		w := &p.workers[id]
		w.end = (id + 1) * n / threads
		w.left.Store(int64(w.end - id*n/threads))
	}
	p.announce()
	p.work(0)
	p.workers[0].await(func() bool { return p.pending.Load() == 0 })
	if failure := p.failure.Swap(nil); failure != nil {
		panic(*failure)
	}
}

// Close ends the workers.
func (p *Pool) Close() {
	if p != nil {
		p.closed.Store(true)
		p.announce()
	}
}

func (p *Pool) announce() {
	p.round.Add(1)
	for id := 1; id < len(p.workers); id++ {
		p.workers[id].unpark()
	}
}

func (p *Pool) serve(id int) {
	for seen := uint64(0); ; {
		p.workers[id].await(func() bool { return p.round.Load() != seen })
		seen = p.round.Load()
		if p.closed.Load() {
			return
		}
		p.work(id)
	}
}

// work takes items until none is left. Run waits for items, not for workers,
// so a worker that the system has put to sleep holds nobody up.
func (p *Pool) work(id int) {
	var done int64
	for offset := range p.workers {
		owner := &p.workers[(id+offset)%len(p.workers)]
		for left := owner.left.Load(); left > 0; left = owner.left.Load() {
			if owner.left.CompareAndSwap(left, left-1) {
				p.call(id, owner.end-int(left))
				done++
			}
		}
	}
	if done > 0 && p.pending.Add(-done) == 0 {
		p.workers[0].unpark()
	}
}

func (p *Pool) call(id, i int) {
	defer func() {
		if r := recover(); r != nil {
			failure := r
			p.failure.CompareAndSwap(nil, &failure)
		}
	}()
	p.task(id, i)
}

// await returns once ready is true. Whoever makes it true must call unpark.
func (w *worker) await(ready func() bool) {
	for start := time.Now(); time.Since(start) < spinTime; runtime.Gosched() {
		for range 4096 {
			if ready() {
				return
			}
		}
	}
	w.parked.Store(true)
	for !ready() {
		<-w.wake
	}
	w.parked.Store(false)
}

func (w *worker) unpark() {
	if w.parked.Load() {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}
