package kernel

import (
	"golang.org/x/sys/cpu"

	"github.com/evoae/evoae/internal/parallel"
)

// Precision is the format of a product's factors. Sums are always float32.
type Precision uint8

// The precisions.
const (
	Float32 Precision = iota
	BFloat16
)

// HasBFloat16 reports whether the family in use multiplies bfloat16 values.
func HasBFloat16() bool { return active.panelBF16 != nil }

// PrefersBFloat16 reports whether bfloat16 is also faster than float32. On
// Intel's CPUs with AMX it is not: their vector instruction for it is slow.
func PrefersBFloat16() bool { return HasBFloat16() && !cpu.X86.HasAMXBF16 }

// Engine multiplies matrices on a pool's workers. It holds their scratch memory,
// so it does one product at a time.
type Engine struct {
	pool      *parallel.Pool
	bfloat16  bool
	scratch   []scratch
	job       oriented
	route     route
	list      Sparse
	rowParts  int
	colParts  int
	computeFn func(worker, part int)
}

// route is a way to compute a product. It follows from the whole product's
// shape, never from the number of threads.
type route uint8

const (
	direct route = iota
	blocked
	blockedBF16
	sparse
	sparseBF16
)

const (
	// Below this many multiply-adds, a second thread costs more than it saves.
	threadedWork = 1 << 19
	// CachedMatrix is how many floats of a right factor stay in the first cache without packing.
	CachedMatrix = 6 << 10
	// SmallMatrix is how many floats a transposed left factor may have and still be read in place.
	SmallMatrix = 64 << 10
	// Packing the right factor does not pay for fewer rows than this.
	fewRows = 13
	// Rounding the factors to bfloat16 does not pay if a product has a shorter side.
	shortestPaired = 24
)

// NewEngine returns an engine that runs on pool, or on its caller if pool is
// nil. BFloat16 applies to large dense products where HasBFloat16 is true.
func NewEngine(pool *parallel.Pool, precision Precision) *Engine {
	e := &Engine{pool: pool, bfloat16: precision == BFloat16 && HasBFloat16(), scratch: make([]scratch, pool.Threads())}
	e.computeFn = e.compute
	return e
}

// Serial returns a new engine of the same precision that runs on its caller.
func (e *Engine) Serial() *Engine {
	serial := NewEngine(nil, Float32)
	serial.bfloat16 = e.bfloat16
	return serial
}

// Pool returns the pool that e runs on.
func (e *Engine) Pool() *parallel.Pool { return e.pool }

// SparseDensity returns the share of non-zeros below which listing them in a
// Sparse makes a product faster. A list that is reused costs next to nothing.
func (e *Engine) SparseDensity(reused bool) float64 {
	switch {
	case !e.bfloat16:
		return 0.3
	case reused:
		return 0.25
	}
	return 0.12
}

// Multiply computes p. It allocates only while its scratch memory grows.
func (e *Engine) Multiply(p *Product) {
	o := &e.job
	if !o.orient(p) {
		return
	}
	if o.packed != nil {
		e.scratch[0].multiplyPacked(o)
		return
	}
	if o.m == 1 && o.aCol == 1 && p.PrunedB != nil && p.C.ColStride == 1 {
		p.PrunedB.multiplyRow(&o.tile, &e.scratch[0])
		return
	}
	if o.sparse == nil && o.isThinAndWide() && e.list.Fill(Matrix{o.a, o.m, o.k, o.aRow, 1}, 1) {
		o.sparse = &e.list
	}
	switch {
	case o.sparse != nil && e.bfloat16 && active.sparsePanelBF16 != nil && o.m >= fewRows && o.n > sparseWidth && o.bCol == 1:
		e.route = sparseBF16
	case o.sparse != nil:
		e.route = sparse
	case e.bfloat16 && min(o.m, o.n, o.k) >= shortestPaired:
		e.route = blockedBF16
	case o.fitsInPlace():
		e.route = direct
	default:
		e.route = blocked
	}
	if len(e.scratch) == 1 || max(o.m, fewRows)*o.n*o.k < threadedWork {
		e.run(o, 0, &e.scratch[0])
		return
	}
	e.split()
	e.pool.Run(e.rowParts*e.colParts, e.computeFn)
}

// isThinAndWide reports whether there are too few rows to fill a tile. The
// sparse kernel is wider, so it keeps more sums going, and it skips zeros.
func (o *oriented) isThinAndWide() bool {
	return o.m <= 2 && o.aCol == 1 && o.bCol == 1 && o.n >= sparseWidth
}

// fitsInPlace reports whether packing would cost more than it saves.
func (o *oriented) fitsInPlace() bool {
	rightIsCached := o.bRow <= active.panelWidth || o.k*o.bRow <= CachedMatrix
	leftIsCached := o.aCol == 1 || o.k*o.aCol <= SmallMatrix
	return o.bCol == 1 && (o.m < fewRows || rightIsCached && leftIsCached)
}

// unit is the number of columns that the route handles together.
func (e *Engine) unit() int {
	switch e.route {
	case sparse:
		return sparseWidth
	case sparseBF16:
		return 2 * sparseWidth
	default:
		return active.panelWidth
	}
}

// split picks the grid of parts whose largest part is done soonest. Each part
// packs its own columns of b and reads its own rows of a.
func (e *Engine) split() {
	const packCost, readCost = 12, 4 // in multiply-adds for each value
	threads, unit, best := len(e.scratch), e.unit(), 0
	for colParts := 1; colParts <= threads; colParts++ {
		rowParts := threads / colParts
		m, n := CeilDiv(e.job.m, rowParts), min(e.job.n, CeilDiv(CeilDiv(e.job.n, unit), colParts)*unit)
		if cost := m*n + packCost*n + readCost*m; best == 0 || cost < best {
			best, e.rowParts, e.colParts = cost, rowParts, colParts
		}
	}
}

func (e *Engine) compute(worker, part int) {
	i, m := share(e.job.m, 1, part/e.colParts, e.rowParts)
	j, n := share(e.job.n, e.unit(), part%e.colParts, e.colParts)
	if m > 0 && n > 0 {
		s := &e.scratch[worker]
		s.part = e.job.part(i, m, j, n)
		e.run(&s.part, i, s)
	}
}

func (e *Engine) run(o *oriented, firstRow int, s *scratch) {
	switch e.route {
	case direct:
		active.panel(&o.tile)
	case sparse, sparseBF16:
		s.multiplySparse(o, firstRow, e.route == sparseBF16)
	default:
		s.multiply(o, e.route == blockedBF16)
	}
}

// share cuts total into parts of whole units, and returns one part's start and length.
func share(total, unit, part, parts int) (start, length int) {
	units := CeilDiv(total, unit)
	start = CeilDiv(part*units, parts) * unit
	return start, min(total, CeilDiv((part+1)*units, parts)*unit) - start
}
