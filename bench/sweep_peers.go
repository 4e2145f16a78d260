package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// A peerService keeps the peer's script running, since it takes seconds to start,
// and remembers its answers. Without a Python every answer is zero.
type peerService struct {
	*bench
	processes map[int]*peerProcess // by their number of cores
	answers   map[string]float64
}

type peerProcess struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	messages *bytes.Buffer
}

func (p *peerService) seconds(args ...any) (float64, error) { return p.figure("seconds", args...) }

// figure runs one of the script's jobs on as many cores as this process now has threads.
func (p *peerService) figure(name string, args ...any) (float64, error) {
	key := fmt.Sprintln(threads(), name, args)
	if answer, known := p.answers[key]; known || p.python == "" {
		return answer, nil
	}
	process, err := p.process()
	if err != nil {
		return 0, err
	}
	err = json.NewEncoder(process.requests).Encode(words(args))
	reply, failure := process.replies.ReadBytes('\n')
	if err != nil || failure != nil {
		return 0, fmt.Errorf("the peer failed at %v: %w\n%s", args, errors.Join(failure, process.cmd.Wait()), process.messages)
	}
	reported, err := readFigures(reply, name)
	p.answers[key] = reported[name]
	return reported[name], err
}

func (p *peerService) process() (*peerProcess, error) {
	if process := p.processes[threads()]; process != nil {
		return process, nil
	}
	cmd, messages := p.command(p.python, p.script, "serve")
	requests, err1 := cmd.StdinPipe()
	replies, err2 := cmd.StdoutPipe()
	_, err3 := start(cmd, threads())
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	p.processes[threads()] = &peerProcess{cmd, requests, bufio.NewReader(replies), messages}
	return p.processes[threads()], nil
}

func (p *peerService) close() {
	for _, process := range p.processes {
		_, _ = process.requests.Close(), process.cmd.Wait() // Its answers are in, or its failure is reported.
	}
}
