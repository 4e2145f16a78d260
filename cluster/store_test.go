package cluster

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/must"
)

// newStore returns a store, and the folder that it is in, alone.
func newStore(t *testing.T) (s store, around string) {
	around = t.TempDir()
	return must.Get(openStore(t.Context(), filepath.Join(around, "store")))(t), around
}

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

// abc is the SHA-256 of "abc", from FIPS 180-2.
const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func TestAnObjectIsNamedByItsContent(t *testing.T) {
	s, _ := newStore(t)
	if name := must.Get(s.put(t.Context(), "data/", text("abc")))(t); name != "data/"+abc {
		t.Errorf("abc is stored as %s", name)
	}
	if _, err := s.get(t.Context(), "other/"+abc); !errors.Is(err, errAbsent) {
		t.Errorf("a missing object gives %v", err)
	}
}

func TestEveryChangeToAnObjectIsFoundAndMended(t *testing.T) {
	s, around := newStore(t)
	rapid.Check(t, func(r *rapid.T) {
		content := rapid.SliceOf(rapid.Byte()).Draw(r, "content")
		changed := rapid.SliceOf(rapid.Byte()).Filter(func(b []byte) bool { return !bytes.Equal(b, content) }).Draw(r, "changed")
		name := must.Get(s.put(t.Context(), "data/", text(string(content))))(t)
		must.Get(0, os.WriteFile(filepath.Join(around, "store", string(name)), changed, 0o666))(t)
		if _, err := s.get(t.Context(), name); !errors.Is(err, errDamaged) {
			r.Fatalf("a changed object gives %v", err)
		}
		must.Get(s.put(t.Context(), "data/", text(string(content))))(t)
		if got := must.Get(s.get(t.Context(), name))(t); !bytes.Equal(got, content) {
			r.Fatalf("got %q", got)
		}
	})
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	s, _ := newStore(t)
	calls := 0
	_, err := s.put(t.Context(), "data/", func(w io.Writer) error {
		if calls++; calls == 2 {
			return errors.Join(text(strings.Repeat("a", 1<<20))(w), errors.New("broken"))
		}
		return nil
	})
	if left := must.Get(s.list(t.Context(), "data/"))(t); err == nil || left != nil {
		t.Errorf("the error is %v, and the store holds %v", err, left)
	}
}

func TestFoldersAsPeopleWriteThem(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	absolute := "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
	for location, folder := range map[string]string{
		"a": "a", "file://b/c": "b/c", "file://./d": "d", "FILE://" + absolute + "/e": "e",
		"file://localhost" + absolute + "/f": "f", "file://" + absolute + "/g%20h?no_tmp_dir=true": "g h",
	} {
		must.Get(must.Get(openStore(t.Context(), location))(t).put(t.Context(), "data/", text("abc")))(t)
		if _, err := os.Stat(filepath.Join(folder, "data", abc)); err != nil {
			t.Errorf("%s: %v", location, err)
		}
	}
}

func TestABadURLIsRefusedWithoutItsSecret(t *testing.T) {
	for location, want := range map[string]string{
		"":                                 "none is given",
		"file://":                          "names no folder",
		"gs://bucket?key=hunter2":          "neither file:// nor s3://",
		"s3://me:hunter2@bucket":           "AWS_SECRET_ACCESS_KEY",
		"s3://b?endpoint=me:hunter2%40far": "AWS_SECRET_ACCESS_KEY",
		"s3://me:hunter2/bucket":           "not of the form",
		"s3://bucket?secret=hunter2":       `"secret"`,
	} {
		if _, err := openStore(t.Context(), location); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v, want %s", location, err, want)
		}
	}
}

func TestTheLatestWholeCheckpointWins(t *testing.T) {
	s, around := newStore(t)
	worker := func() *checkpoints {
		return &checkpoints{store: s, prefix: "run/checkpoint-", resumed: func() {}, saved: func() {}}
	}
	open := func(c *checkpoints) string { return string(must.Get(io.ReadAll(must.Get(c.Open(t.Context()))(t)))(t)) }
	save := func(c *checkpoints, content string) { must.Get(0, c.Save(t.Context(), text(content)))(t) }

	lost, successor := worker(), worker()
	if _, err := lost.Open(t.Context()); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("an empty store gives %v", err)
	}
	save(lost, "first")
	open(successor)
	save(successor, "second")
	save(successor, "abc")
	save(lost, "late")
	latest := filepath.Join(around, "store", "run", "checkpoint-0000000003-"+abc)
	must.Get(0, os.WriteFile(strings.Replace(latest, "03-", "04-", 1)+".1.tmp", []byte("abc"), 0o666))(t)
	if got := open(worker()); got != "abc" {
		t.Errorf("the latest checkpoint is %q", got)
	}
	must.Get(0, os.WriteFile(latest, []byte("abd"), 0o666))(t)
	if got := open(worker()); got != "late" {
		t.Errorf("behind a damaged checkpoint stands %q", got)
	}
	must.Get(0, worker().Remove())(t)
	if left := must.Get(s.list(t.Context(), "run/"))(t); left != nil {
		t.Errorf("%v is left", left)
	}
}

func TestACheckpointStaysUntilTheNextIsOnTheDisk(t *testing.T) {
	s, _ := newStore(t)
	kept := &checkpoints{store: s, prefix: "run/checkpoint-", saved: func() {}, resumed: func() {}}
	must.Get(0, kept.Save(t.Context(), text("first")))(t)
	kept.store.sync = func(file *os.File) error {
		if written := must.Get(os.ReadFile(file.Name()))(t); string(written) != "second" {
			t.Errorf("the file is synced when it holds %q", written)
		}
		return errors.New("the disk is gone")
	}
	if err := kept.Save(t.Context(), text("second")); !isOutage(err) {
		t.Errorf("got %v", err)
	}
	if latest := must.Get(io.ReadAll(must.Get(kept.Open(t.Context()))(t)))(t); string(latest) != "first" {
		t.Errorf("the checkpoint holds %q", latest)
	}
}
