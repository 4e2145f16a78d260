//go:build unix

package main

import (
	"fmt"
	"os"
	"path"
	"strings"
	"syscall"
	"testing"

	"go.temporal.io/api/enums/v1"
)

// slow is a study of runs that save many checkpoints.
func slow(runs int) string {
	return fmt.Sprintf("data = 'digits'\ntrain_rows = 100\nhidden = [16]\nevaluations = 150_000\ncheckpoint-every = '50ms'\n"+
		"baselines = []\nruns = %d\n[[method]]\nname = 'pso'\n", runs)
}

const checkpointFiles = "store/studies/*/runs/*/checkpoint-*[0-9a-f]"

// latestCheckpoint returns the run and number of the store's latest checkpoint.
func (l *lab) latestCheckpoint() (run string, number int) {
	for _, name := range l.glob(checkpointFiles) {
		var n int
		if _, err := fmt.Sscanf(path.Base(name), "checkpoint-%d", &n); err == nil && n > number {
			run, number = path.Base(path.Dir(name)), n
		}
	}
	return run, number
}

func (l *lab) awaitCheckpoint(number int) {
	l.Helper()
	l.await(fmt.Sprint("checkpoint ", number), func() bool {
		_, latest := l.latestCheckpoint()
		return latest >= number
	})
}

// resumption is what a worker says when it goes on from the latest checkpoint, which
// means that it redoes no more than one interval.
func (l *lab) resumption() string {
	run, number := l.latestCheckpoint()
	return fmt.Sprintf("id=%s checkpoint=%d\n", run, number)
}

func TestKillsLoseNothing(t *testing.T) {
	const runs = 4
	l := newLab(t, slow(runs))
	worker, submitter := l.worker(), l.submit()
	id := submitter.studyID()

	l.awaitCheckpoint(3)
	worker.kill()
	resumption := l.resumption()
	submitter.await("lost its worker").kill()
	worker = l.worker().await(resumption)

	submitter = l.submit().await("attached to the study " + id)
	l.temporal.kill()
	submitter.await("waiting for Temporal")
	l.startTemporal()

	submitter.wantExit(0)
	l.wantWithinLimits(id, runs)
	l.wantLocalResults(0)
	if finished := strings.Count(worker.said(), "msg=finished"); finished != runs {
		t.Errorf("%d runs were finished %d times", runs, finished)
	}
	if left := l.glob(checkpointFiles); left != nil {
		t.Errorf("the store keeps %v", left)
	}
}

func TestTheStoreOutlivesTheServersDatabase(t *testing.T) {
	l := newLab(t, slow(2))
	worker, submitter := l.worker(), l.submit()
	l.awaitCheckpoint(2)
	worker.kill()
	l.temporal.kill()
	for _, name := range l.glob("temporal.db*") {
		l.must(os.Remove(l.path(name)))
	}
	resumption := l.resumption()
	l.startTemporal()
	l.worker().await(resumption)
	submitter.wantExit(0, "Temporal has lost the study")
	l.wantLocalResults(0)
}

func TestAStoppedWorkerHandsItsRunOn(t *testing.T) {
	l := newLab(t, strings.Replace(slow(1), "50ms", "1h", 1))
	// Only the worker's own word can free the run in time.
	submitter := l.cluster("study s.toml -o there --heartbeat-timeout 1h")
	l.worker().await("msg=starting").signal(syscall.SIGTERM).wantExit(130, "msg=stopped")
	l.worker()
	submitter.wantExit(0)
	l.wantLocalResults(0)
}

// endless never finishes its one run.
var endless = strings.Replace(slow(1), "150_000", "1e12", 1)

func TestACancelledStudyStopsAndCanContinue(t *testing.T) {
	l := newLab(t, endless)
	l.cluster("cancel there").wantExit(1, "not the output folder")
	worker, submitter := l.worker(), l.submit()
	l.awaitCheckpoint(1)
	l.cluster("cancel there").wantExit(0)
	submitter.wantExit(1, "was cancelled")
	worker.await("msg=stopped")
	if status := l.describe(submitter.studyID()).Status; status != enums.WORKFLOW_EXECUTION_STATUS_CANCELED {
		t.Errorf("the workflow is %v", status)
	}
	l.cluster("cancel there").wantExit(1, "not running")

	resumption := l.resumption()
	submitter = l.submit()
	worker.await(resumption).kill()
	l.cluster("cancel there").wantExit(0)
	submitter.wantExit(1, "was cancelled")
}

func TestAnEditedStudyReplacesTheRunningOne(t *testing.T) {
	l := newLab(t, endless)
	worker, first := l.worker(), l.submit()
	l.awaitCheckpoint(1)
	l.write("s.toml", mixed)
	l.submit().wantExit(0, "the study has changed")
	first.wantExit(1, "was cancelled")
	worker.wantSaid("msg=stopped")
	l.wantLocalResults(0)
}

func TestALocalStudyContinuesOnTheCluster(t *testing.T) {
	l := newLab(t, slow(1))
	local := l.evoae("study s.toml -o there --threads 1")
	l.await("a checkpoint", func() bool { return l.glob("there/runs/*.checkpoint") != nil })
	local.signal(os.Interrupt).wantExit(130)
	worker := l.worker()
	l.submit().wantExit(0)
	worker.wantSaid("msg=resuming")
	l.wantLocalResults(0)
}

func (l *lab) damage(pattern string) {
	name := l.glob(pattern)[0]
	content := []byte(l.read(name))
	content[len(content)/2] ^= 1
	l.write(name, string(content))
}

func TestDamageInTheStoreNeverReachesTheResults(t *testing.T) {
	l := newLab(t, mixed)
	submitter := l.submit()
	submitter.studyID()
	l.damage("store/data/*")
	worker := l.worker()
	submitter.wantExit(1, "is damaged", "10 of 10 runs failed")
	worker.kill()

	submitter = l.submit()
	id := submitter.studyID()
	submitter.kill()
	l.worker()
	l.must(l.dial().GetWorkflow(t.Context(), id, "").Get(t.Context(), nil))
	l.damage("store/studies/*/runs/*/model-*")
	l.submit().wantExit(0, "is done again")
	l.wantLocalResults(0)
}
