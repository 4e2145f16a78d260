package cluster

import (
	"context"
	"slices"
	"sync"

	"github.com/evoae/evoae/internal/memory"
)

// A cache keeps the objects that many runs share, decoded, so that a worker fetches each once.
type cache struct {
	capacity int64 // in bytes of the objects as stored

	mu      sync.Mutex
	entries []cached // the most recently used last
}

type cached struct {
	name  key
	size  int64
	value any
}

// fetch holds the lock while it reads, so that runs that start together share one transfer.
func fetch[T any](ctx context.Context, r *runner, name key, decode func([]byte) (T, error)) (value T, err error) {
	c := &r.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.use(name).(T); ok {
		return value, nil
	}
	content, err := r.store.get(ctx, name)
	if err != nil {
		return value, err
	}
	r.log.Info("fetched", "object", name, "size", memory.Format(int64(len(content))))
	if value, err = decode(content); err == nil {
		c.add(cached{name, int64(len(content)), value})
	}
	return value, err
}

// use returns nil for a name that the cache lacks.
func (c *cache) use(name key) any {
	i := slices.IndexFunc(c.entries, func(e cached) bool { return e.name == name })
	if i < 0 {
		return nil
	}
	found := c.entries[i]
	c.entries = append(slices.Delete(c.entries, i, i+1), found)
	return found.value
}

// add makes room, but always keeps two entries: one study's jobs and rows.
func (c *cache) add(e cached) {
	c.entries = append(c.entries, e)
	var size int64
	for _, e := range c.entries {
		size += e.size
	}
	for size > c.capacity && len(c.entries) > 2 {
		size -= c.entries[0].size
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}
