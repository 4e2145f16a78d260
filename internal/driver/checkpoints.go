package driver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/snapshot"
	"github.com/evoae/evoae/training"
)

// Reasons why a run does not go on from its store.
var (
	ErrExists  = errors.New("an unfinished run left this checkpoint: continue it with `resume`, or delete it to start afresh")
	ErrDiffers = errors.New("the checkpoint belongs to another run")
	ErrDamaged = errors.New("the checkpoint is damaged")
)

const defaultInterval = 30 * time.Second

// Checkpoints saves and resumes one run. Nil stands for a run that keeps none.
type Checkpoints struct {
	store    training.CheckpointStore
	interval time.Duration
	identity func() Identity
	results  []result

	// stored heads the checkpoint that is resumed. While source is open, sections reads the rest of it.
	stored   header
	source   io.Closer
	sections *sectionReader
}

// OpenCheckpoints looks for an earlier run in c's store, and prepares to resume
// it if c asks for that. The result must be closed.
func OpenCheckpoints(ctx context.Context, c *training.Config) (*Checkpoints, error) {
	if c.Checkpoints == nil {
		return nil, nil
	}
	k := &Checkpoints{store: c.Checkpoints, interval: cmp.Or(c.CheckpointEvery, defaultInterval)}
	source, err := k.store.Open(context.WithoutCancel(ctx))
	if errors.Is(err, fs.ErrNotExist) {
		return k, nil
	} else if err != nil {
		return nil, k.named(err)
	}
	k.source, k.sections, err = source, newSectionReader(source), ErrExists
	if c.Resume {
		err = k.sections.readHeader(&k.stored)
	}
	if err != nil {
		k.Close()
		return nil, k.named(err)
	}
	return k, nil
}

// Close lets go of the checkpoint that is resumed.
func (k *Checkpoints) Close() {
	if k.Resuming() {
		_ = k.source.Close() // It was only read.
		k.source = nil
	}
}

// Resuming reports whether there is a checkpoint that the run has yet to catch up with.
func (k *Checkpoints) Resuming() bool { return k != nil && k.source != nil }

// Stored returns the resolved settings of the run that is resumed, and the
// format version in which that began. It returns 0 for a fresh run.
func (k *Checkpoints) Stored() (settings map[string]string, origin int) {
	if k == nil {
		return nil, 0
	}
	return k.stored.Settings, k.stored.Origin
}

// Identify says which run this is, and refuses to resume another. It must come
// before the first phase. identity is called only once a checkpoint needs it.
func (k *Checkpoints) Identify(identity func() Identity) error {
	if k == nil {
		return nil
	}
	if k.identity = sync.OnceValue(identity); k.Resuming() {
		if list := k.identity().differences(k.stored.Identity); list != nil {
			return k.named(fmt.Errorf("%w: %s", ErrDiffers, strings.Join(list, "; ")))
		}
	}
	return nil
}

func (k *Checkpoints) holdsResult(phase int) bool {
	return k.Resuming() && phase < k.stored.Tally.Phase
}

// restore reads the next section.
func (k *Checkpoints) restore(state snapshot.State) error {
	return k.named(k.sections.readState(state))
}

// keep copies a finished phase's result, which later phases may change.
func (k *Checkpoints) keep(state snapshot.State) error {
	if k == nil {
		return nil
	}
	var kept bytes.Buffer
	err := snapshot.Write(&kept, state.Values()...)
	k.results = append(k.results, result{state.Entries(), kept.Bytes()})
	return err
}

// save writes a checkpoint, also after the context has been cancelled.
func (k *Checkpoints) save(ctx context.Context, tally Tally, elapsed time.Duration, state snapshot.State) error {
	h := header{Identity: k.identity(), Origin: cmp.Or(k.stored.Origin, checkpointVersion), Kernels: kernel.Family(), Elapsed: elapsed, Tally: tally}
	return k.store.Save(context.WithoutCancel(ctx), func(w io.Writer) error { return writeCheckpoint(w, h, k.results, state) })
}

// after returns when the next checkpoint is due.
func (k *Checkpoints) after(now time.Duration) time.Duration {
	if k == nil || now+k.interval < now {
		return math.MaxInt64
	}
	return now + k.interval
}

func (k *Checkpoints) named(err error) error {
	if name, ok := k.store.(fmt.Stringer); ok && err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}
