package cluster

import (
	"bytes"
	"context"
	"errors"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/evoae/evoae/study"
)

// transfersAtOnce hides the latency of a distant store.
const transfersAtOnce = 8

// collect saves a result in the study's folder. If it is damaged, the run stays missing and
// is done once more.
func (s *submission) collect(ctx context.Context, job *study.Job, name key) error {
	outcome, model, err := getResult(ctx, s.store, name)
	if err == nil {
		return s.Finish(job, outcome, bytes.NewReader(model))
	}
	if !errors.Is(err, errDamaged) && !errors.Is(err, errAbsent) {
		return err
	}
	// The history may tell of the same result again, so only a new one counts as a second fault.
	if first, again := s.redone.LoadOrStore(job, name); !again {
		s.Note("%s is done again, because %v", job, err)
	} else if first != name {
		s.fail(job, err)
	}
	return s.store.remove(ctx, name)
}

// collectStored saves the runs that ended while nobody attended. It needs no worker, and
// no history, which Temporal keeps only for a time.
func (s *submission) collectStored(ctx context.Context) error {
	names, err := s.store.list(ctx, s.ticket.runs())
	if err != nil {
		return err
	}
	results := map[string]key{}
	for _, name := range names {
		if run := path.Base(path.Dir(string(name))); name.isWhole() && strings.HasPrefix(string(name), s.ticket.result(run)) {
			results[run] = name
		}
	}
	collectors, ctx := errgroup.WithContext(ctx)
	collectors.SetLimit(transfersAtOnce)
	for _, job := range s.Jobs {
		if name, stored := results[job.ID()]; stored && !s.Ended(job) {
			collectors.Go(func() error { return s.collect(ctx, job, name) })
		}
	}
	return collectors.Wait()
}
