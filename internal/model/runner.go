package model

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model/codec"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
)

// Runner runs a model. It is safe for concurrent use.
type Runner struct {
	model      *Model
	filler     *Filler
	nets       []*network.Network
	members    []*network.Predictor
	categories bool
	blocks     *sync.Pool
	// codec is nil unless the codes are bytes, and effort is that of its search.
	codec  *codec.Codec
	effort int
}

// NewRunner checks m, which must not change afterwards.
func NewRunner(m *Model) (*Runner, error) {
	if err := kernel.Check(); err != nil {
		return nil, err
	}
	nets, err := m.Networks()
	if err != nil {
		return nil, err
	}
	r := &Runner{model: m, nets: nets, filler: m.Filler.Refined(Find[*Refiner](m))}
	r.categories = slices.ContainsFunc(m.Schema.Inputs(), func(c feature.Column) bool { return c.Kind == feature.Category })
	for i, net := range nets {
		r.members = append(r.members, network.NewPredictor(net, m.Members[i].Parameters))
	}
	if r.codec, err = codec.New(nets[0], m.Members[0].Parameters); r.codec != nil {
		r.effort = r.codec.Effort
	}
	r.blocks = &sync.Pool{New: func() any { return new(Block) }}
	return r, err
}

// Bytes returns the size of a code, or 0 if the codes are not bytes.
func (r *Runner) Bytes() int {
	if r.codec == nil {
		return 0
	}
	return r.codec.Books.Bytes()
}

// Effort returns that of the search for a row's bytes.
func (r *Runner) Effort() int { return r.effort }

// WithEffort returns a runner of the same model with another effort.
func (r *Runner) WithEffort(effort int) *Runner {
	other := *r
	other.effort = effort
	return &other
}

// Model returns the model, which the caller must not change.
func (r *Runner) Model() *Model { return r.model }

// Networks returns the layout of each member.
func (r *Runner) Networks() []*network.Network { return r.nets }

// Members returns a predictor for each member.
func (r *Runner) Members() []*network.Predictor { return r.members }

// First returns the member that gives codes, reconstructions and classes.
func (r *Runner) First() *network.Predictor { return r.members[0] }

// HasCategories reports whether an input column is a category.
func (r *Runner) HasCategories() bool { return r.categories }

// BlockRows is the number of rows that a block should hold at most: enough to
// repay a product's set-up, and few enough to stay in the cache and to give all cores some.
func (r *Runner) BlockRows() int {
	const mostRows, mostSearched, mostValues, mostWork = 256, 64, 1 << 20, 1 << 25
	net, rows := r.nets[0], min(mostRows, mostValues/r.model.Schema.Width())
	if r.effort > 0 {
		rows = min(rows, mostSearched)
	}
	if net.Work > net.Size { // Convolutions fill their products with few rows.
		rows = min(rows, mostWork/net.Work)
	}
	return max(1, rows)
}

// Block lends an empty block.
func (r *Runner) Block() *Block {
	b := r.blocks.Get().(*Block)
	b.runner = r
	b.Reset(0)
	return b
}

// EachBlock scales a table block by block on all cores, and calls visit with
// each block and the index of its first row, a multiple of BlockRows. It
// returns the error of the earliest row.
func (r *Runner) EachBlock(t *feature.Table, visit func(b *Block, first int)) error {
	scale, err := r.model.Schema.Ranges(t)
	if err != nil {
		return err
	}
	return r.EachRange(t.Len(), func(b *Block, from, to int) error {
		if err := scale(&b.Matrix, from, to); err != nil {
			return err
		}
		b.estimateGaps()
		visit(b, from)
		return nil
	})
}

// EachRange divides rows among all cores, a block at a time, and lends an empty
// block for each range. It returns the error of the earliest.
func (r *Runner) EachRange(rows int, visit func(b *Block, from, to int) error) error {
	size := r.BlockRows()
	errs := make([]error, kernel.CeilDiv(rows, size))
	var pool *parallel.Pool
	if len(errs) > 1 {
		pool = parallel.NewPool(min(len(errs), runtime.GOMAXPROCS(0)))
		defer pool.Close()
	}
	pool.Run(len(errs), func(_, i int) {
		b := r.Block()
		defer b.Release()
		errs[i] = visit(b, i*size, min((i+1)*size, rows))
	})
	return cmp.Or(errs...)
}
