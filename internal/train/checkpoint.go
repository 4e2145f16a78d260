package train

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/snapshot"
)

const defaultCheckpointInterval = 30 * time.Second

// checkpoints is a run's dealings with its Store.
type checkpoints struct {
	nextSave time.Duration
	results  [][]byte // of the finished phases, as they were when those ended
	resuming *resumption
	known    *identity
}

// resumption is a checkpoint that has been read up to its next section.
type resumption struct {
	header
	source   io.Closer
	sections *sectionReader
}

// header is the first section of a checkpoint. One section follows for the
// result of each finished phase, and one for the state of the current phase.
type header struct {
	Settings map[string]string `json:"settings"`
	Data     identity          `json:"data"`
	Kernels  string            `json:"kernels"`
	Elapsed  time.Duration     `json:"elapsed"`
	Tally    tally             `json:"tally"`
}

// openCheckpoint looks for an earlier run, and prepares to resume it if asked to.
func (r *run) openCheckpoint() error {
	r.scheduleSave()
	if r.cfg.Checkpoints == nil {
		return nil
	}
	source, err := r.cfg.Checkpoints.Open(context.WithoutCancel(r.ctx))
	if errors.Is(err, fs.ErrNotExist) {
		if r.cfg.Resume {
			r.say("there is no checkpoint to resume, so training starts from the beginning")
		}
		return nil
	} else if err != nil {
		return r.checkpointError(err)
	}
	r.resuming = &resumption{source: source, sections: newSectionReader(source)}
	if !r.cfg.Resume {
		return r.checkpointError(ErrCheckpointExists)
	}
	if err := r.resuming.sections.readHeader(&r.resuming.header); err != nil {
		return r.checkpointError(err)
	}
	if err := r.sameRun(&r.resuming.header); err != nil {
		return r.checkpointError(err)
	}
	if then := r.resuming.Kernels; then != kernel.Family() {
		r.say("the checkpoint was made with %s kernels and this machine uses %s, so the model's bytes may differ from an unbroken run's", then, kernel.Family())
	}
	return nil
}

// sameRun names what differs between this run and the one that wrote h.
func (r *run) sameRun(h *header) error {
	now, then := r.cfg.Values(), h.Settings
	// A setting that is newer than the checkpoint was at its default.
	for _, s := range r.method.allSettings() {
		if name := "set." + s.Name; then[name] == "" && r.cfg.Set[s.Name] == s.Default {
			delete(now, name)
		}
	}
	all := maps.Clone(now)
	maps.Copy(all, then)
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if now[name] != then[name] {
			differences = append(differences, fmt.Sprintf("%s was %s and is now %s", name, shown(then[name]), shown(now[name])))
		}
	}
	if now["method"] != then["method"] { // The rest follows from that.
		differences = []string{fmt.Sprintf("method was %s and is now %s", shown(then["method"]), shown(now["method"]))}
	}
	if difference := r.identity().differenceFrom(h.Data); difference != "" {
		differences = append(differences, difference)
	}
	if differences != nil {
		return fmt.Errorf("%w: %s", ErrCheckpointDiffers, strings.Join(differences, "; "))
	}
	return nil
}

func shown(value string) string {
	if value == "" {
		return "unset"
	}
	return fmt.Sprintf("%q", value)
}

// replaying reports whether the checkpoint holds the next phase as finished.
func (r *run) replaying() bool { return r.resuming != nil && r.Phase < r.resuming.Tally.Phase }

func (r *run) replayResult() error {
	if err := r.resuming.sections.readState(r.current.result); err != nil {
		return r.checkpointError(err)
	}
	r.Phase++
	r.behind += r.portion * r.current.share
	return r.keepResult()
}

// enter restores the phase that a checkpoint holds as under way.
func (r *run) enter(l loop) error {
	if r.resuming == nil {
		r.PhaseStart = r.elapsed()
		return nil
	}
	if err := r.resuming.sections.readState(l.state()); err != nil {
		return r.checkpointError(err)
	}
	r.tally, r.started = r.resuming.Tally, time.Now().Add(-r.resuming.Elapsed)
	r.closeCheckpoint()
	r.scheduleSave()
	r.say("resuming %s after step %d", r.current.name, r.Step)
	return nil
}

func (r *run) closeCheckpoint() {
	if r.resuming != nil {
		_ = r.resuming.source.Close() // It was only read.
		r.resuming = nil
	}
}

// keepResult copies a finished phase's result, which later phases may change.
func (r *run) keepResult() error {
	if r.cfg.Checkpoints == nil {
		return nil
	}
	var result bytes.Buffer
	err := snapshot.Write(&result, r.current.result...)
	r.results = append(r.results, result.Bytes())
	return err
}

// save writes a checkpoint, also after the context has been cancelled.
func (r *run) save(l loop) error {
	if r.cfg.Checkpoints == nil {
		return nil
	}
	defer r.scheduleSave()
	h := header{Settings: r.cfg.Values(), Data: r.identity(), Kernels: kernel.Family(), Elapsed: r.elapsed(), Tally: r.tally}
	err := r.cfg.Checkpoints.Save(context.WithoutCancel(r.ctx), func(w io.Writer) error {
		return writeCheckpoint(w, &h, r.results, l.state())
	})
	if err != nil {
		return fmt.Errorf("cannot save a checkpoint: %w", err)
	}
	return nil
}

func (r *run) scheduleSave() {
	interval := r.cfg.CheckpointEvery
	if interval == 0 {
		interval = defaultCheckpointInterval
	}
	if r.nextSave = r.elapsed() + interval; r.cfg.Checkpoints == nil || r.nextSave < interval {
		r.nextSave = math.MaxInt64
	}
}

func (r *run) checkpointError(err error) error {
	if named, ok := r.cfg.Checkpoints.(fmt.Stringer); ok {
		return fmt.Errorf("%s: %w", named, err)
	}
	return err
}
