package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/evoae/evoae/internal/kernel"
)

// finished describes a process that ended well.
type finished struct {
	output  []byte
	seconds float64
	peak    int64 // bytes of memory
}

// command prepares a process that has this one's kernels and number of threads.
func (b *bench) command(program string, args ...any) (cmd *exec.Cmd, messages *bytes.Buffer) {
	cmd, messages = exec.CommandContext(b.Context(), program, words(args)...), new(bytes.Buffer)
	cmd.Env = append(os.Environ(), "EVOAE_KERNEL="+kernel.Family(), fmt.Sprint("GOMAXPROCS=", threads()))
	cmd.Stderr = messages
	return cmd, messages
}

func words(args []any) []string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = fmt.Sprint(arg)
	}
	return texts
}

func (b *bench) execute(program string, args ...any) (finished, error) {
	var output bytes.Buffer
	cmd, messages := b.command(program, args...)
	cmd.Stdout = &output
	began, err := start(cmd, threads())
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return finished{}, fmt.Errorf("%s: %w\n%s", cmd, err, messages)
	}
	return finished{output.Bytes(), time.Since(began).Seconds(), peakMemory(cmd.ProcessState)}, nil
}

// evoae runs the command line, which it builds on first use.
func (b *bench) evoae(args ...any) (finished, error) {
	if b.binary == "" {
		b.binary = b.path("evoae.exe")
		if _, err := b.execute("go", "build", "-o", b.binary, "github.com/evoae/evoae/cmd/evoae"); err != nil {
			return finished{}, err
		}
	}
	return b.execute(b.binary, args...)
}

// lastLine is where a program says why it failed.
func lastLine(messages string) string {
	messages = strings.TrimSpace(messages)
	return messages[strings.LastIndexByte(messages, '\n')+1:]
}

// figures is what the peer's script prints.
type figures map[string]float64

// peer runs the peer's script, and checks that it reported the wanted figure.
func (b *bench) peer(wanted string, args ...any) (figures, error) {
	process, err := b.execute(b.python, append([]any{b.script}, args...)...)
	if err != nil {
		return nil, err
	}
	return readFigures(process.output, wanted)
}

func readFigures(output []byte, wanted string) (reported figures, err error) {
	if err := json.Unmarshal(output, &reported); err != nil || reported[wanted] <= 0 {
		return nil, fmt.Errorf("the peer printed %q, not a JSON object with %s", output, wanted)
	}
	return reported, nil
}
