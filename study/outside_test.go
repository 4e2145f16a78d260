package study

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnOptimizerFromAnotherModule(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a module")
	}
	dir := t.TempDir()
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(dir, os.DirFS("testdata/outside")); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "go.mod"), "module example.com/climber\n\ngo 1.26.0\n")
	work := write(t, filepath.Join(dir, "go.work"), fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root))
	test := exec.CommandContext(t.Context(), "go", "test", "-v", "-vet=off", "-mod=readonly", ".")
	test.Dir, test.Env = dir, append(os.Environ(), "GOWORK="+work)
	if out, err := test.CombinedOutput(); err != nil || !strings.Contains(string(out), "PASS: TestStudy") {
		t.Fatalf("%v\n%s", err, out)
	}
}
