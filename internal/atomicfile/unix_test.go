//go:build unix

package atomicfile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/evoae/evoae/internal/atomicfile"
)

func TestPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o022))
	for name, mode := range map[string]fs.FileMode{"new": 0o644, "private": 0o600, "shared": 0o664} {
		if name != "new" {
			must(t, os.WriteFile(name, nil, mode))
			must(t, os.Chmod(name, mode))
		}
		must(t, atomicfile.WriteFile(name, []byte("x")))
		info, err := os.Stat(name)
		must(t, err)
		if info.Mode().Perm() != mode {
			t.Errorf("%s has mode %v, want %v", name, info.Mode().Perm(), mode)
		}
	}
}

func TestLinkIsKept(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("folder", 0o777))
	must(t, os.Symlink("../target", "folder/link"))
	for _, content := range []string{"while dangling", "once it exists"} {
		must(t, atomicfile.WriteFile("folder/link", []byte(content)))
		wantContent(t, "target", content)
	}
}

func TestDescriptorIsAppendedTo(t *testing.T) {
	t.Chdir(t.TempDir())
	log, err := os.OpenFile("log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	must(t, err)
	_, err = log.WriteString("one ")
	must(t, err)
	path := fmt.Sprint("/dev/fd/", log.Fd())
	must(t, atomicfile.WriteFile(path, []byte("two")))
	if atomicfile.Replaceable(path) || atomicfile.Replaceable(os.DevNull) || !atomicfile.Replaceable("log") {
		t.Error("only the log's own name should be replaceable")
	}
	must(t, log.Close())
	wantContent(t, "log", "one two")
}

// A limit on file size fails a write part of the way through, as a full disk does.
func TestIgnoredWriteErrorFailsCommit(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, atomicfile.WriteFile("out", []byte("old")))
	file, err := atomicfile.Create("out")
	must(t, err)
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100, Max: usual.Max}))
	_, _ = file.Write(make([]byte, 200))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	if err := file.Commit(); !errors.Is(err, syscall.EFBIG) {
		t.Errorf("Commit gave %v, want the write's error", err)
	}
	wantContent(t, "out", "old")
	wantFiles(t, "out")
}
