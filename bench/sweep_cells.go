package main

import (
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// A task is a way to train or a command, and what the sweep varies about it.
type task struct {
	name  string
	usual workload
	ways  []string
	scope
	prepare func(*sweep, cell) (trial, error)
}

// A scope says which cells a task has beside its usual one.
type scope struct {
	sizes []size
	// formats has the usual one first. Tasks with several stand for others in reading or writing files.
	formats []string
	// simdOnly leaves out the portable kernels, on which the task would take too long.
	simdOnly bool
}

func (s scope) with(sizes ...size) scope {
	s.sizes = slices.Concat(s.sizes, sizes)
	return s
}

func (s scope) inEveryFormat() scope {
	s.formats = []string{"csv", "npy", "parquet"}
	return s
}

var (
	denseTables = scope{sizes: []size{longer, wider, tiny, odd}, formats: []string{"csv"}}
	allTables   = denseTables.with(sparse)
	allImages   = scope{sizes: []size{longer, widerImages, tinyImages, oddImages}, formats: []string{"npy"}, simdOnly: true}
)

// A trial is a cell that is ready to be timed.
type trial struct {
	args []any        // for the command line
	call func() error // for the other ways
	// run, if not nil, does its own timing in place of both.
	run func() (lap, error)
	// leftover, if not empty, is a folder that would spare the next process its work.
	leftover string
	// yardstick is called after the timing.
	yardstick func() yardstick
}

// The ways to a job: a whole process, and the Go API on a table or on rows of float32.
const commandLine, onTable, onRows = "cli", "table", "rows"

var twoWays, threeWays = []string{commandLine, onTable}, []string{commandLine, onTable, onRows}

// A size derives a workload from a task's usual one.
type size struct {
	name string
	of   func(usual workload) workload
}

var (
	usual  = size{"usual", func(w workload) workload { return w }}
	longer = size{"long", func(w workload) workload { w.rows *= 10; return w }}
	wider  = size{"wide", func(w workload) workload { w.columns *= 10; return w }}
	tiny   = size{"tiny", func(w workload) workload { return w.reshaped(max(20, w.kind.fewestRows()), 5, 2) }}
	odd    = size{"odd", func(w workload) workload { return w.reshaped(w.rows+131, 37, 11) }}
	// Sparse rows are as wide as MNIST's, and a fifth of their values is not zero.
	sparse = size{"sparse", func(w workload) workload {
		return workload{rows: max(w.rows/4, min(w.rows, 1000)), columns: pixels, hidden: w.sparseHidden, kind: mostlyZero}
	}}
	pruned = size{"pruned", func(w workload) workload { w = sparse.of(w); w.sparsity = 0.9; return w }}
	oneRow = size{"one-row", func(w workload) workload { w.used = 1; return w }}

	widerImages = size{wider.name, func(w workload) workload { return photos(w.rows, 80, 128) }}
	tinyImages  = size{tiny.name, func(workload) workload { return photos(20, 16, 16) }}
	oddImages   = size{odd.name, func(w workload) workload { return photos(w.rows+13, 37, 27) }}
)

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
			base := cell{job: job, way: way, format: job.formats[0], threads: min(2, threads()), family: family}
			cells = append(cells, base.sized(usual).variations()...)
		}
	}
	return cells
}

// variations returns c, and c with one thing changed at a time. All combinations would
// take hours and tell little more.
func (c cell) variations() []cell {
	cells := []cell{c}
	for _, s := range c.job.sizes {
		cells = append(cells, c.sized(s))
	}
	for _, alone := range cells {
		if alone.threads = 1; c.threads > 1 && (alone.size == usual.name || alone.size == sparse.name) {
			cells = append(cells, alone)
		}
	}
	for _, family := range kernel.Families() {
		if other := c; family != c.family && (family != portable || !c.job.simdOnly) {
			other.family = family
			cells = append(cells, other)
		}
	}
	if c.way == commandLine {
		for _, c.format = range c.job.formats[1:] {
			cells = append(cells, c, c.sized(longer), c.sized(wider))
		}
	}
	return cells
}

const portable = "portable"
