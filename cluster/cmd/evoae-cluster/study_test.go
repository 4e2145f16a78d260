//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"
)

// mixed has every kind of run: swept, gradient-free, hybrid, gradient and both fixed baselines.
const mixed = `data = "digits"
train_rows = 120
validation_rows = 40
test_rows = 60
hidden = [6]
evaluations = 600
runs = 2
[[method]]
name = "pso"
sweep.population = [20, 30]
[[method]]
name = "vlc-ga"
evaluations = 80
`

func TestAFolderGivesTheLocalResults(t *testing.T) {
	l := newLab(t, mixed)
	l.worker()
	l.worker()
	id := l.submit().wantExit(0, "10 of 10 runs to do", "wrote there/report.html").studyID()
	l.wantLocalResults(0)
	if status := l.describe(id).Status; status != enums.WORKFLOW_EXECUTION_STATUS_COMPLETED {
		t.Errorf("the workflow is %v", status)
	}
	// Nothing is left to do, so no server is needed.
	l.temporal.kill()
	l.submit().wantExit(0, "0 of 10 runs to do")
}

func TestSeveralDataSetsAndSplitsGiveTheLocalResults(t *testing.T) {
	l := newLab(t, `splits = 2
same_start = true
runs = 1
train_rows = 60
test_rows = 30
code = 3
evaluations = 200
baselines = ["pca"]
[[dataset]]
data = "digits"
[[dataset]]
title = "two files"
data = "digits"
test = "digits"
scale = "standard"
[[method]]
name = "snes"
`)
	l.worker()
	l.submit().wantExit(0, "8 of 8 runs to do")
	l.wantLocalResults(0)
}

func TestABucketGivesTheLocalResultsThroughAnOutage(t *testing.T) {
	l := newLab(t, slow(4))
	bucket := l.useBucket()
	workers := []*process{l.worker(), l.worker()}
	submitter := l.submit()
	for _, w := range workers {
		w.await("msg=starting")
	}
	bucket.closed.Store(true)
	submitter.await("which is tried again")
	bucket.closed.Store(false)
	submitter.wantExit(0)
	l.wantLocalResults(0)
	if fetches := bucket.dataFetches.Load(); fetches != 2 {
		t.Errorf("two workers fetched the data %d times", fetches)
	}
	l.wantNoTraceOf(s3Secret, submitter.studyID())

	l.env = append(l.env, "AWS_SECRET_ACCESS_KEY=wrong")
	l.cluster("worker").wantExit(1, "cannot open the store", "SignatureDoesNotMatch")
}

func TestBadSettingsFailAtOnce(t *testing.T) {
	l := newLab(t, mixed+"populaton = 3\n")
	l.submit().wantExit(1, "s.toml, line 14", `"population"`)

	// This one shows only on a worker.
	l.write("s.toml", "scale = 'none'\n"+mixed+"[[method]]\nname = 'sgd'\nactivation = 'linear'\nset.rate = 1e6\n")
	l.worker()
	id := l.submit().wantExit(1, "run 1 of sgd failed", "2 of 12 runs failed").studyID()
	failures := 0
	for _, event := range l.histories(id)[0] {
		if attempt := event.GetActivityTaskStartedEventAttributes().GetAttempt(); attempt > 1 {
			t.Errorf("a run took %d attempts", attempt)
		}
		if event.GetEventType() == enums.EVENT_TYPE_ACTIVITY_TASK_FAILED {
			failures++
		}
	}
	if failures != 2 {
		t.Errorf("Temporal shows %d failures", failures)
	}
	l.must(os.Remove(l.path("there/cluster-id.txt")))
	l.wantLocalResults(1)
}

func TestAWorkerOfAnotherVersionTakesNoWork(t *testing.T) {
	l := newLab(t, mixed)
	ours := l.program
	program, err := os.ReadFile(ours)
	l.must(err)
	theirs := l.path("other")
	l.must(os.WriteFile(theirs, append(program, 0), 0o777))

	l.program = theirs
	stranger := l.worker()
	l.program = ours
	submitter := l.submit().await("waiting for a free worker")
	l.program = theirs
	l.submit().wantExit(1, "attach with that version")
	l.program = ours
	l.worker()
	submitter.wantExit(0)
	if said := stranger.said(); strings.Count(said, "\n") != 1 {
		t.Errorf("the other worker said:\n%s", said)
	}
}

func TestAStudyEndsWithoutItsSubmitter(t *testing.T) {
	l := newLab(t, mixed)
	submitter := l.submit()
	id := submitter.studyID()
	submitter.signal(os.Interrupt).wantExit(130, "the workers go on", "evoae-cluster cancel there")
	worker := l.worker()
	l.must(l.dial().GetWorkflow(t.Context(), id, "").Get(t.Context(), nil))
	worker.kill()
	l.submit().wantExit(0)
	l.wantLocalResults(0)
}

// tiny is a study of runs that take a millisecond.
func tiny(runs int) string {
	return fmt.Sprintf("data = 'digits'\ntrain_rows = 10\ntest_rows = 10\ncode = 1\ngenerations = 1\npopulation = 4\n"+
		"baselines = []\nruns = %d\n[[method]]\nname = 'pso'\n", runs)
}

// usage is the most that any one execution of a workflow took of Temporal's limits.
type usage struct{ events, bytes, pending, eventBytes int }

// wantWithinLimits checks the limits from which Temporal warns, and that each run ended once.
func (l *lab) wantWithinLimits(id string, runs int) (most usage) {
	completed := 0
	for _, events := range l.histories(id) {
		bytes, pending := 0, 0
		for _, event := range events {
			switch event.GetEventType() {
			case enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED:
				pending++
			case enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED:
				pending, completed = pending-1, completed+1
			}
			bytes += event.Size()
			most = usage{max(most.events, len(events)), max(most.bytes, bytes), max(most.pending, pending), max(most.eventBytes, event.Size())}
		}
	}
	if most.events > 10_240 || most.bytes > 10<<20 || most.pending > 2000 || most.eventBytes > 256<<10 {
		l.Errorf("the workflow took %+v", most)
	}
	if saved := len(l.glob("there/runs/*.json")); completed != runs || saved != runs {
		l.Errorf("of %d runs, %d were completed and %d saved", runs, completed, saved)
	}
	return most
}

func TestALargeStudyTakesSeveralExecutions(t *testing.T) {
	runs := 1010
	if testing.Short() {
		runs = 30
	}
	l := newLab(t, tiny(runs))
	l.cluster("worker --threads 8")
	id := l.submit().wantExit(0).studyID()
	if most := l.wantWithinLimits(id, runs); most.pending != min(runs, 1000) {
		t.Errorf("the workflow took %+v", most)
	}
}
