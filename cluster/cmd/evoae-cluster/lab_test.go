//go:build unix

package main

import (
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evoae/evoae/internal/cli"
)

// TestMain lets the built test stand in for both programs, so that each runs as a process of its own.
func TestMain(m *testing.M) {
	switch os.Getenv("EVOAE_TEST_PROGRAM") {
	case "evoae":
		os.Exit(cli.Main())
	case "evoae-cluster":
		main()
	}
	m.Run()
}

// A lab is a folder with a Temporal server and a store of its own.
type lab struct {
	testing.TB
	dir, program   string
	address, store string
	env            []string
	temporal       *process
}

func newLab(t testing.TB, studyFile string) *lab {
	if test, is := t.(*testing.T); is {
		test.Parallel() // Most of a test is waiting.
	}
	l := &lab{TB: t, dir: t.TempDir(), store: "file://store"}
	var err error
	l.program, err = os.Executable()
	l.must(err)
	l.write("s.toml", studyFile)
	l.startTemporal()
	return l
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) write(name, text string) { l.must(os.WriteFile(l.path(name), []byte(text), 0o666)) }

func (l *lab) read(name string) string {
	l.Helper()
	text, err := os.ReadFile(l.path(name))
	l.must(err)
	return string(text)
}

// glob lists the files that match, relative to the lab.
func (l *lab) glob(pattern string) []string {
	names, err := fs.Glob(os.DirFS(l.dir), pattern)
	l.must(err)
	return names
}

// longEnough only ends a test that hangs.
const longEnough = 2 * time.Minute

func (l *lab) await(what string, happened func() bool) {
	l.Helper()
	for end := time.Now().Add(longEnough); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			l.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A process writes its output and its messages to one file.
type process struct {
	*exec.Cmd
	lab   *lab
	log   string
	ended chan struct{}
}

// start runs a command that sees nothing of the user's own settings for Temporal or AWS.
func (l *lab) start(cmd *exec.Cmd, env ...string) *process {
	log, err := os.CreateTemp(l.dir, "*.log")
	l.must(err)
	cmd.Dir, cmd.Stdout, cmd.Stderr = l.dir, log, log
	cmd.Env = append(append(env, "HOME="+l.dir, "AWS_EC2_METADATA_DISABLED=true", "GORACE=halt_on_error=1"), l.env...)
	l.must(cmd.Start())
	l.must(log.Close())
	p := &process{cmd, l, filepath.Base(log.Name()), make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState tells.
		close(p.ended)
	}()
	l.Cleanup(func() {
		if p.kill(); l.Failed() {
			said := p.said()
			l.Logf("%v said:\n%s", cmd.Args[1:], said[max(0, len(said)-1500):])
		}
	})
	return p
}

func (l *lab) evoae(line string) *process {
	return l.start(exec.Command(l.program, strings.Fields(line)...), "EVOAE_TEST_PROGRAM=evoae")
}

func (l *lab) cluster(line string) *process {
	args := append(strings.Fields(line), "--address", l.address, "--store", l.store)
	return l.start(exec.Command(l.program, args...), "EVOAE_TEST_PROGRAM=evoae-cluster")
}

func (l *lab) worker() *process { return l.cluster("worker --threads 1").await("waiting for runs") }

func (l *lab) submit() *process { return l.cluster("study s.toml -o there --heartbeat-timeout 5s") }

func (p *process) said() string { return p.lab.read(p.log) }

func (p *process) await(text string) *process {
	p.lab.Helper()
	p.lab.await(fmt.Sprintf("%v to say %q", p.Args[1:], text), func() bool {
		select {
		case <-p.ended:
			return true
		default:
			return strings.Contains(p.said(), text)
		}
	})
	return p.wantSaid(text)
}

func (p *process) wantSaid(texts ...string) *process {
	p.lab.Helper()
	for _, text := range texts {
		if !strings.Contains(p.said(), text) {
			p.lab.Fatalf("%v did not say %q", p.Args[1:], text)
		}
	}
	return p
}

// wantExit waits for the end.
func (p *process) wantExit(code int, texts ...string) *process {
	p.lab.Helper()
	select {
	case <-p.ended:
	case <-time.After(longEnough):
	}
	if p.kill(); p.ProcessState.ExitCode() != code {
		p.lab.Fatalf("%v ended with %v, want exit code %d", p.Args[1:], p.ProcessState, code)
	}
	return p.wantSaid(texts...)
}

func (p *process) signal(s os.Signal) *process {
	p.lab.must(p.Process.Signal(s))
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // It may have ended already.
	<-p.ended
}

// studyID waits until the submitter has started or found its workflow.
func (p *process) studyID() string {
	return regexp.MustCompile(`the study (evoae-\w+)`).FindStringSubmatch(p.await("the study evoae-").said())[1]
}

var timesInJSON = regexp.MustCompile(`"seconds": ?(\{[^}]*\}|[^,}]*)`)

func (l *lab) withoutSeconds(table string) (text string) {
	rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	l.must(err)
	seconds := slices.Index(rows[0], "seconds")
	for _, row := range rows {
		text += fmt.Sprintln(slices.Delete(row, seconds, seconds+1))
	}
	return text
}

// timeless lists an output folder: each file's name, with the checksum of a model, or the
// results without their times. The report and its parts follow from those.
func (l *lab) timeless(dir string) (lines []string) {
	l.must(fs.WalkDir(os.DirFS(l.path(dir)), ".", func(name string, _ fs.DirEntry, err error) error {
		var content string
		switch extension := filepath.Ext(name); {
		case extension == ".model":
			content = fmt.Sprintf("%x", sha256.Sum256([]byte(l.read(dir+"/"+name))))
		case extension == ".json":
			content = timesInJSON.ReplaceAllString(l.read(dir+"/"+name), "")
		case name == "results.csv":
			content = l.withoutSeconds(l.read(dir + "/" + name))
		case err != nil || extension == ".tmp": // A killed submitter may leave one.
			return err
		}
		lines = append(lines, strings.Split(name+" "+content, "\n")...)
		return nil
	}))
	return lines
}

// wantLocalResults compares the folder "there" with that of the same study, run locally.
func (l *lab) wantLocalResults(code int) {
	l.Helper()
	l.evoae("study s.toml -o here --threads 1").wantExit(code)
	here, there := l.timeless("here"), l.timeless("there")
	for i := range max(len(here), len(there)) {
		if i == len(here) || i == len(there) || here[i] != there[i] {
			l.Fatalf("the folders differ from line %d on:\nlocal:   %.1000q\ncluster: %.1000q", i, here[i:min(i+1, len(here))], there[i:min(i+1, len(there))])
		}
	}
}
