package descent

import (
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/rows"
)

// A workspace is the memory of one thread, which the trainers that run on it share.
type workspace struct {
	engine   *kernel.Engine
	passes   map[*network.Network]*network.Pass
	gathered rows.Batch
	batch    network.Batch
	gradient []float32
	step     Step
}

func newWorkspace(engine *kernel.Engine) *workspace {
	return &workspace{engine: engine, passes: map[*network.Network]*network.Pass{}, gathered: rows.Batch{Pool: engine.Pool()}}
}

func (w *workspace) pass(net *network.Network) *network.Pass {
	if w.passes[net] == nil {
		w.passes[net] = network.NewPass(net, w.engine)
	}
	return w.passes[net]
}

func (w *workspace) gather(source rows.Source, list []int, draw rows.Draw) {
	source.Gather(&w.gathered, list, draw)
	w.batch.Set(network.Rows(w.gathered.Values))
}

// smallSize is the most multiply-adds for a row of a network whose products are too short to share among threads.
const smallSize = 100_000

// threads shares a run's threads among trainers: small ones get one each, or two
// if alone, and large ones take turns with all of them.
type threads struct {
	pool       *parallel.Pool // runs the trainers; nil if they take turns
	workspaces []*workspace   // by its workers
}

func newThreads(run *driver.Run, trainers []*Trainer) threads {
	engine, smallest := run.Engine(), smallSize+1
	for _, t := range trainers {
		if smallest = min(smallest, t.Net.Work); len(trainers) == 1 && smallest <= smallSize && t.Estimator == nil {
			t.halves = newHalves(t, engine)
		}
		t.start()
	}
	if smallest > smallSize || len(trainers) == 1 {
		return threads{nil, []*workspace{newWorkspace(engine)}}
	}
	all := threads{pool: run.Pool}
	for range run.Pool.Threads() {
		all.workspaces = append(all.workspaces, newWorkspace(engine.Serial()))
	}
	return all
}
