package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// checkpoints keeps one run's checkpoints in the store. They are numbered, so that a worker
// that was given up for lost cannot displace its successor's. The store, and not a heartbeat,
// says which is the latest: heartbeats are delayed, and dropped while the server is down.
type checkpoints struct {
	store  store
	prefix string
	number int

	resumed, saved func()
}

// Open returns the latest checkpoint that is whole.
func (c *checkpoints) Open(ctx context.Context) (io.ReadCloser, error) {
	names, err := c.store.list(ctx, c.prefix)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Backward(names) {
		if c.number = max(c.number, c.numberOf(name)); !name.isWhole() {
			continue
		}
		if content, err := c.store.get(ctx, name); err == nil {
			c.resumed()
			return io.NopCloser(bytes.NewReader(content)), nil
		} else if !errors.Is(err, errDamaged) {
			return nil, err
		}
	}
	return nil, fs.ErrNotExist
}

// Save adds a checkpoint, and then removes the earlier ones.
func (c *checkpoints) Save(ctx context.Context, write func(io.Writer) error) error {
	c.number++
	if _, err := c.store.put(ctx, fmt.Sprintf("%s%010d-", c.prefix, c.number), write); err != nil {
		return err
	}
	c.saved()
	_ = c.removeBefore(ctx, c.number) // The next checkpoint tries again.
	return nil
}

// Remove deletes all checkpoints.
func (c *checkpoints) Remove() error { return c.removeBefore(context.Background(), 1<<31-1) }

func (c *checkpoints) removeBefore(ctx context.Context, number int) error {
	names, err := c.store.list(ctx, c.prefix)
	for _, name := range names {
		if c.numberOf(name) < number {
			err = errors.Join(err, c.store.remove(ctx, name))
		}
	}
	return err
}

func (c *checkpoints) numberOf(name key) (number int) {
	_, _ = fmt.Sscanf(strings.TrimPrefix(string(name), c.prefix), "%d", &number) // A stray file counts as the oldest.
	return number
}
