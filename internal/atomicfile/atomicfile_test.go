package atomicfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/internal/atomicfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	if string(got) != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

func wantFiles(t *testing.T, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("folder holds %q, want %q", got, want)
	}
}

func TestWriteReplaces(t *testing.T) {
	for _, name := range []string{"out", strings.Repeat("é", 125)} {
		t.Chdir(t.TempDir())
		must(t, atomicfile.WriteFile(name, []byte("first")))
		must(t, atomicfile.WriteFile(name, []byte("2nd")))
		wantContent(t, name, "2nd")
		wantFiles(t, name)
	}
}

func TestErrorLeavesOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, atomicfile.WriteFile("out", []byte("old")))
	failure := errors.New("failure")
	err := atomicfile.Write("out", func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		must(t, err)
		wantContent(t, "out", "old")
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v, want the writer's error", err)
	}
	wantContent(t, "out", "old")
	wantFiles(t, "out")
}

func TestCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("folder", 0o777))
	must(t, os.WriteFile("locked", nil, 0o444))
	must(t, atomicfile.Check("new"))
	for path, want := range map[string]string{
		"folder":     "cannot write folder: it is a folder",
		"absent/out": "cannot write absent/out: its folder does not exist",
		"absent/":    "cannot write absent/: its folder does not exist",
		"locked":     "cannot write locked: it is read-only",
		"":           "cannot write : the file name is empty",
	} {
		if err := atomicfile.Check(path); err == nil || err.Error() != want {
			t.Errorf("Check(%q) = %v, want %s", path, err, want)
		}
	}
	if err := atomicfile.Check("absent/out"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v is not fs.ErrNotExist", err)
	}
	wantFiles(t, "folder", "locked")
}

func TestRemoveLeftovers(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile(".out.notes.tmp", nil, 0o666))
	must(t, os.WriteFile(".out.ABCDEFG234.tmp", nil, 0o666))
	other, err := atomicfile.Create("out.other")
	must(t, err)
	atomicfile.RemoveLeftovers("out")
	must(t, other.Commit())
	wantFiles(t, ".out.notes.tmp", "out.other")
}

func TestAKindReplacesOnlyItself(t *testing.T) {
	t.Chdir(t.TempDir())
	kind := atomicfile.StartingWith("a list", `list \d`)
	for content, allowed := range map[string]bool{"": true, "list 1\nmore": true, "my list 1": false, "list": false} {
		must(t, os.WriteFile("out", []byte(content), 0o666))
		if err := kind.Check("out"); (err == nil) != allowed {
			t.Errorf("over %q: %v", content, err)
		}
	}
	must(t, errors.Join(kind.Check("new"), kind.Check(os.DevNull)))
}
