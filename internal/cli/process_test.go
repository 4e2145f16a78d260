package cli

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A folder is a place where a test runs evoae as a real process. It holds
// rows.csv, a small sensorTable.
type folder struct {
	*testing.T
	path string
}

func newFolder(t *testing.T) folder {
	t.Parallel()
	f := folder{t, t.TempDir()}
	f.write("rows.csv", sensorTable(80, 1, 0))
	return f
}

func (f folder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) write(name, content string) {
	f.Helper()
	f.must(os.WriteFile(filepath.Join(f.path, name), []byte(content), 0o666))
}

func (f folder) read(name string) string {
	f.Helper()
	content, err := os.ReadFile(filepath.Join(f.path, name))
	f.must(err)
	return string(content)
}

// stat returns nil for a file that does not exist.
func (f folder) stat(name string) os.FileInfo {
	info, _ := os.Stat(filepath.Join(f.path, name))
	return info
}

func (f folder) wantFiles(want string) {
	f.Helper()
	entries, err := os.ReadDir(f.path)
	f.must(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != want {
		f.Errorf("the folder holds %q, want %q", got, want)
	}
}

// A process collects what it writes to standard error.
type process struct {
	*exec.Cmd
	messages bytes.Buffer
}

func (f folder) command(program string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(f.Context(), program, args...)}
	p.Dir, p.Stderr = f.path, &p.messages
	return p
}

func (f folder) evoae(line string) *process {
	return f.command("evoae", strings.Fields(line)...)
}

// wantExit checks how a process ended, and that its messages hold each text.
func (f folder) wantExit(p *process, outcome error, code int, texts ...string) {
	f.Helper()
	if exitCode(outcome) != code {
		f.Fatalf("%v ended with %v, want exit code %d\n%s", p.Args, outcome, code, &p.messages)
	}
	for _, text := range texts {
		if !strings.Contains(p.messages.String(), text) {
			f.Errorf("%v did not say %q:\n%s", p.Args, text, &p.messages)
		}
	}
}

func (f folder) run(line string, code int, texts ...string) {
	f.Helper()
	p := f.evoae(line)
	f.wantExit(p, p.Run(), code, texts...)
}

// await polls until done. Its limit only keeps a broken test from hanging.
func (f folder) await(what string, done func() bool) {
	f.Helper()
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(limit) {
			f.Fatalf("gave up waiting for %s", what)
		}
	}
}

const quickTraining = "train rows.csv -o m --label state --method sgd --code 2 --generations 20"

// startPiped starts evoae with pipes at both ends.
func (f folder) startPiped(line string) (*process, io.WriteCloser, io.ReadCloser) {
	p := f.evoae(line)
	in, err := p.StdinPipe()
	f.must(err)
	out, err := p.StdoutPipe()
	f.must(err)
	f.must(p.Start())
	watchdog := time.AfterFunc(time.Minute, func() { _ = p.Process.Kill() })
	f.Cleanup(func() { watchdog.Stop() })
	return p, in, out
}

func TestEachRowOnAPipeIsAnsweredBeforeTheNext(t *testing.T) {
	f := newFolder(t)
	f.run(quickTraining, 0)
	lines := strings.SplitAfter(f.read("rows.csv"), "\n")[:5]
	for _, command := range []string{"encode", "reconstruct", "predict", "score"} {
		whole, err := f.evoae(command + " m rows.csv").Output()
		f.must(err)
		p, in, out := f.startPiped(command + " m -")
		answers := bufio.NewReader(out)
		_, err = io.WriteString(in, lines[0]+lines[1])
		f.must(err)
		for i, want := range strings.SplitAfter(string(whole), "\n")[:len(lines)] {
			if i > 1 {
				_, err = io.WriteString(in, lines[i])
				f.must(err)
			}
			if got, err := answers.ReadString('\n'); got != want {
				t.Fatalf("%s: line %d is %q (%v), want %q", command, i+1, got, err, want)
			}
		}
		f.must(in.Close())
		f.wantExit(p, p.Wait(), 0)
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	f := newFolder(t)
	f.run(quickTraining, 0)
	p, in, out := f.startPiped("encode m -")
	f.must(out.Close())
	_, err := io.WriteString(in, f.read("rows.csv"))
	f.must(err)
	f.wantExit(p, p.Wait(), 0) // although its input is still open
	if p.messages.Len() > 0 {
		t.Errorf("it said %q", &p.messages)
	}
}
