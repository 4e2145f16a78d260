package serve

import (
	"runtime"
	"slices"
	"sync"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// A coalescer answers single rows that arrive together as one table, in which each
// costs a fraction. No request waits for another to arrive.
type coalescer struct {
	answer answer

	mutex sync.Mutex
	open  *sharedTable
}

type sharedTable struct {
	rows  cells.Grid
	parts []*feature.Table // nil if a row was bad
	done  chan struct{}
}

// mostShared bounds how long a row waits for the others' answers.
const mostShared = 64

func (c *coalescer) answerRows(rows *feature.Table) ([]*feature.Table, error) {
	shared, at := c.join(opaque.Open(rows))
	if shared == nil {
		return c.answer(rows)
	}
	if at == 0 {
		c.lead(shared)
	}
	if <-shared.done; shared.parts == nil { // each row gets its own error or none
		return c.answer(rows)
	}
	own := make([]*feature.Table, len(shared.parts))
	for i, part := range shared.parts {
		own[i] = part.Slice(at, at+1)
	}
	return own, nil
}

// join adds a single row to the open table, or opens one. It returns nil for rows that cannot share.
func (c *coalescer) join(g *cells.Grid) (_ *sharedTable, at int) {
	if g.Stored() != 1 {
		return nil, 0
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.open == nil {
		c.open = &sharedTable{rows: cells.Grid{Header: g.Header, HasNames: true}, done: make(chan struct{})}
	}
	if at = c.open.rows.Len(); at == mostShared || !slices.Equal(c.open.rows.Header, g.Header) {
		return nil, 0
	}
	c.open.rows.Append(g.Blocks[0])
	return c.open, at
}

func (c *coalescer) lead(shared *sharedTable) {
	defer close(shared.done)
	runtime.Gosched() // requests that are ready to run may join
	c.mutex.Lock()
	c.open = nil
	c.mutex.Unlock()
	if parts, err := c.answer(opaque.New[feature.Table](shared.rows)); err == nil {
		shared.parts = parts
	}
}
