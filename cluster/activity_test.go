package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/study"
)

var quiet = slog.New(slog.DiscardHandler)

func newSuite() *testsuite.WorkflowTestSuite {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(quiet))
	return &suite
}

// keeper is an executor that only keeps its batch.
type keeper struct{ *study.Batch }

func (k *keeper) Execute(_ context.Context, batch *study.Batch) error {
	k.Batch = batch
	return io.EOF
}

// storeStudy stores a study of one run, with its job's JSON changed by the replacements.
func storeStudy(t *testing.T, s store, replacements ...string) task {
	var kept keeper
	one := study.Study{
		Data: "digits", TrainRows: 20, TestRows: 10, Runs: 1, Baselines: []string{}, Executor: &kept,
		Settings: study.Settings{"code": 2, "generations": 2}, Methods: []study.Method{{Name: "pso"}},
	}
	if _, err := one.Run(t.Context(), t.TempDir()); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	jobs := strings.NewReplacer(replacements...).Replace(string(must.Get(json.Marshal(kept.Jobs))(t)))
	return task{Ticket: "evoae-1", Rows: must.Get(s.put(t.Context(), dataPrefix, kept.Rows.Write))(t), Jobs: must.Get(s.put(t.Context(), "jobs/", text(jobs)))(t)}
}

func attempt(s store, t task, last pulse) (name key, err error) {
	r, env := newRunner(s, quiet, 1), newSuite().NewTestActivityEnvironment()
	env.RegisterActivity(r.attempt)
	env.SetHeartbeatDetails(last)
	value, err := env.ExecuteActivity(r.attempt, t)
	if err == nil {
		err = value.Get(&name)
	}
	return name, err
}

func wantFailure(t *testing.T, err error, final bool, reason string) {
	t.Helper()
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); !ok || failure.NonRetryable() != final || !strings.Contains(failure.Message(), reason) {
		t.Errorf("got %v, want %q and final=%t", err, reason, final)
	}
}

func TestATaskCannotReachOutsideTheStore(t *testing.T) {
	s, around := newStore(t)
	outside := filepath.Join(around, abc)
	must.Get(0, os.WriteFile(outside, []byte("abc"), 0o666))(t)
	for _, name := range []key{"../" + abc, "data/../../" + abc, `..\` + abc, key(outside), "file://" + key(outside), "", "data/" + abc + "\n"} {
		rows, jobs := storeStudy(t, s), storeStudy(t, s)
		rows.Rows, jobs.Jobs = name, name
		for _, bad := range []task{rows, jobs} {
			_, err := attempt(s, bad, pulse{})
			wantFailure(t, err, true, "no name in the store")
		}
	}
	elsewhere, beyond := storeStudy(t, s), storeStudy(t, s)
	elsewhere.Ticket, beyond.Place = "../..", 1
	for reason, bad := range map[string]task{
		"not the ID of a study": elsewhere,
		"none in place 1":       beyond,
		"no place in the store": storeStudy(t, s, `"id":"`, `"id":"../../../../`),
		"from: no such setting": storeStudy(t, s, `"settings":{`, `"settings":{"from":"../`+abc+`",`),
	} {
		_, err := attempt(s, bad, pulse{})
		wantFailure(t, err, true, reason)
	}
	if entries := must.Get(os.ReadDir(around))(t); len(entries) != 2 {
		t.Errorf("beside the store stand %v", entries)
	}
}

func TestAFinishedRunIsNotDoneAgain(t *testing.T) {
	s, _ := newStore(t)
	one := storeStudy(t, s)
	first := must.Get(attempt(s, one, pulse{}))(t)
	must.Get(0, s.remove(t.Context(), one.Rows))(t)
	if second := must.Get(attempt(s, one, pulse{}))(t); second != first {
		t.Errorf("the results are %s and %s", first, second)
	}
	outcome, model, err := getResult(t.Context(), s, first)
	if err != nil || outcome.Kernel == "" || len(model) == 0 {
		t.Errorf("the result is %+v, with a model of %d bytes: %v", outcome, len(model), err)
	}
}

func TestARunWaitsForAWorkerWithTheRightStore(t *testing.T) {
	right, _ := newStore(t)
	wrong, _ := newStore(t)
	_, err := attempt(wrong, storeStudy(t, right), pulse{})
	wantFailure(t, err, false, "the same `store`")
}

func TestARunThatKillsItsWorkersIsGivenUp(t *testing.T) {
	s, _ := newStore(t)
	_, err := attempt(s, storeStudy(t, s), pulse{Deaths: mostDeaths})
	wantFailure(t, err, true, "more memory")
	must.Get(attempt(s, storeStudy(t, s), pulse{Deaths: mostDeaths - 1}))(t)
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	c := cache{capacity: 30}
	want := func(names ...key) {
		t.Helper()
		if !slices.EqualFunc(c.entries, names, func(e cached, name key) bool { return e.name == name }) {
			t.Errorf("the cache holds %v, want %v", c.entries, names)
		}
	}
	for _, name := range []key{"a", "b", "c"} {
		c.add(cached{name, 10, name})
	}
	c.use("a")
	c.add(cached{"d", 10, "d"})
	want("c", "a", "d")
	c.add(cached{"huge", 100, "huge"})
	want("d", "huge")
}
