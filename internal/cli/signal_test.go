//go:build unix

package cli

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestInterruptKeepsTheBestModelSoFar(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			f := newFolder(t)
			f.run(quickTraining, 0)
			old := f.read("m")
			p := f.startEndless()
			f.must(p.Process.Signal(signal))
			f.wantExit(p, p.Wait(), 130, "m.partial", "--resume")
			f.wantFiles("m m.checkpoint m.partial rows.csv")
			f.run("eval m.partial rows.csv", 0)
			if f.read("m") != old {
				t.Error("the old model changed")
			}
		})
	}
}

func TestStoppingAStreamLeavesNoOutput(t *testing.T) {
	f := newFolder(t)
	f.run(quickTraining, 0)
	f.write("codes.csv", "old codes")
	header, rows, _ := strings.Cut(f.read("rows.csv"), "\n")
	start := func() *process {
		p, in, _ := f.startPiped("encode m - -o codes.csv")
		// A pipe holds far less, so once this is written the output is under way.
		_, err := io.WriteString(in, header+"\n"+strings.Repeat(rows, 1+(2<<20)/len(rows)))
		f.must(err)
		return p
	}
	p := start()
	f.must(p.Process.Signal(os.Interrupt))
	f.wantExit(p, p.Wait(), 130, "interrupted")
	f.wantFiles("codes.csv m rows.csv")

	p = start()
	f.must(p.Process.Kill())
	_ = p.Wait()
	if f.read("codes.csv") != "old codes" {
		t.Error("the old output changed")
	}
	if runtime.GOOS != "linux" { // There the next run clears up.
		f.run("encode m rows.csv -o codes.csv", 0)
	}
	f.wantFiles("codes.csv m rows.csv")
}

// runOnFullDisk limits the size of files, so that writes fail part of the way through.
func (f folder) runOnFullDisk(line string, texts ...string) {
	f.Helper()
	p := f.command("sh", "-c", "ulimit -f 1 && exec evoae "+line)
	f.wantExit(p, p.Run(), 1, texts...)
}

func TestFullDiskLeavesTheLastGoodState(t *testing.T) {
	f := newFolder(t)
	f.run(quickTraining, 0)
	f.write("out.csv", "old rows")
	p := f.startEndless()
	f.must(p.Process.Signal(os.Interrupt))
	f.wantExit(p, p.Wait(), 130)
	f.must(os.Rename(filepath.Join(f.path, "m.partial"), filepath.Join(f.path, "other")))
	before := map[string]string{}
	for _, name := range []string{"m", "m.checkpoint", "other", "out.csv"} {
		before[name] = f.read(name)
	}

	f.runOnFullDisk(strings.Replace(quickTraining, "-o m", "-o new", 1)+" --checkpoint-every 0", "cannot write new.checkpoint", "cannot write new:")
	f.runOnFullDisk(strings.Replace(quickTraining, "-o m", "-o other", 1), "cannot write other")
	f.runOnFullDisk("reconstruct m rows.csv -o out.csv", "cannot write out.csv")
	for name, content := range before {
		if f.read(name) != content {
			t.Errorf("%s changed", name)
		}
	}
	f.wantFiles("m m.checkpoint other out.csv rows.csv")
}

func TestModelOnStandardOutputIsNotMixedWithTheSummary(t *testing.T) {
	f := newFolder(t)
	f.run(quickTraining, 0)
	piped, err := f.evoae(quickTraining + " -o /dev/stdout").Output()
	f.must(err)
	if string(piped) != f.read("m") {
		t.Error("the piped model differs from the saved one")
	}
}
