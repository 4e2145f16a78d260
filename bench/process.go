package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// finished describes a process that ended well.
type finished struct {
	output  []byte
	seconds float64
	peak    int64 // bytes of memory
}

func (b *bench) execute(program string, args ...any) (finished, error) {
	cmd := exec.CommandContext(b.Context(), program)
	for _, arg := range args {
		cmd.Args = append(cmd.Args, fmt.Sprint(arg))
	}
	var messages bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), "EVOAE_KERNEL="+b.family), &messages
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		return finished{}, fmt.Errorf("%s: %w\n%s", cmd, err, &messages)
	}
	return finished{output, time.Since(start).Seconds(), peakMemory(cmd.ProcessState)}, nil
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

// figures is what the peer's script prints.
type figures map[string]float64

// peer runs the peer's script, and checks that it reported the wanted figure.
func (b *bench) peer(wanted string, args ...any) (figures, error) {
	process, err := b.execute(b.python, append([]any{b.script}, args...)...)
	if err != nil {
		return nil, err
	}
	var reported figures
	if err := json.Unmarshal(process.output, &reported); err != nil || reported[wanted] <= 0 {
		return nil, fmt.Errorf("the peer printed %q, not a JSON object with %s", process.output, wanted)
	}
	return reported, nil
}
