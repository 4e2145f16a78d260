package main

import (
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// A task is a training method or a command, and what the sweep varies about it.
type task struct {
	name  string
	usual workload
	ways  []string
	// extra lists sizes beyond those that all tasks have.
	extra []size
	// everyFormat says that the task stands for others in reading or writing files.
	everyFormat bool
	prepare     func(*sweep, cell) (trial, error)
}

// A trial is a cell that is ready to be timed.
type trial struct {
	args []any        // for the command line
	call func() error // for the other ways
	// leftover, if not empty, is a folder that would spare the next process its work.
	leftover string
	// yardstick is called after the timing.
	yardstick func() (yardstick, error)
}

// The ways to a job: a whole process, and the Go API on a table or on rows of float32.
const commandLine, onTable, onRows = "cli", "table", "rows"

// A size derives a workload from a task's usual one.
type size struct {
	name string
	of   func(usual workload) workload
}

var (
	usual  = size{"usual", func(w workload) workload { return w }}
	longer = size{"long", func(w workload) workload { w.rows *= 10; return w }}
	wider  = size{"wide", func(w workload) workload { w.columns *= 10; return w }}
	tiny   = size{"tiny", func(w workload) workload { return w.reshaped(20, 5, 2) }}
	odd    = size{"odd", func(w workload) workload { return w.reshaped(w.rows+131, 37, 11) }}
	// Sparse rows are as wide as MNIST's, and a fifth of their values is not zero.
	sparse = size{"sparse", func(w workload) workload {
		return workload{rows: max(w.rows/4, min(w.rows, 1000)), columns: pixels, hidden: w.sparseHidden, sparse: true}
	}}
	pruned = size{"pruned", func(w workload) workload { w = sparse.of(w); w.sparsity = 0.9; return w }}
	oneRow = size{"one-row", func(w workload) workload { w.used = 1; return w }}
)

var formats = []string{"csv", "npy", "parquet"}

// A cell is one measurement.
type cell struct {
	job     *task
	way     string
	size    string
	data    workload
	format  string
	threads int
	family  string
}

func (c cell) String() string {
	return fmt.Sprintf("%s/%s/%s/%s/%d/%s", c.job.name, c.way, c.size, c.format, c.threads, c.family)
}

func (c cell) sized(s size) cell {
	c.size, c.data = s.name, s.of(c.job.usual)
	return c
}

func allCells(family string) (cells []cell) {
	for _, job := range slices.Concat(trainingTasks(), commandTasks()) {
		for _, way := range job.ways {
			base := cell{job: job, way: way, format: formats[0], threads: min(2, threads()), family: family}
			cells = append(cells, base.sized(usual).variations()...)
		}
	}
	return cells
}

// variations returns c with one thing changed at a time. All combinations would
// take hours and tell little more.
func (c cell) variations() (cells []cell) {
	for _, s := range append([]size{usual, longer, wider, tiny, odd, sparse}, c.job.extra...) {
		cells = append(cells, c.sized(s))
	}
	if alone := c; c.threads > 1 {
		alone.threads = 1
		cells = append(cells, alone, alone.sized(sparse))
	}
	for _, family := range kernel.Families() {
		if other := c; family != c.family {
			other.family = family
			cells = append(cells, other)
		}
	}
	if c.job.everyFormat && c.way == commandLine {
		for _, c.format = range formats[1:] {
			cells = append(cells, c, c.sized(longer), c.sized(wider))
		}
	}
	return cells
}
