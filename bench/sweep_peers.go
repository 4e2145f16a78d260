package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"
)

// A peerService keeps the peer's script running, since it takes seconds to start.
// A process that fails is ended, and the next job gets a new one.
type peerService struct {
	*bench
	processes map[int]*peerProcess // by their number of cores
	// limit is the time after which a job counts as hung.
	limit time.Duration
}

type peerProcess struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	messages *bytes.Buffer
}

// figure runs one of the script's jobs on as many cores as this process now has threads.
func (p *peerService) figure(name string, args ...any) (float64, error) {
	process, err := p.process()
	if err != nil {
		return 0, fmt.Errorf("the peer did not start: %w", err)
	}
	timer := time.AfterFunc(p.limit, func() { _ = process.cmd.Process.Kill() })
	_ = json.NewEncoder(process.requests).Encode(words(args)) // If the process is gone, no reply comes.
	reply, silent := process.replies.ReadBytes('\n')
	reported, err := readFigures(reply, name)
	inTime := timer.Stop()
	if err == nil && inTime {
		return reported[name], nil
	}
	delete(p.processes, threads())
	_, exit := process.cmd.Process.Kill(), process.cmd.Wait()
	if !inTime {
		err = fmt.Errorf("no answer in %s", p.limit)
	} else if silent != nil {
		err = errors.New(cmp.Or(lastLine(process.messages.String()), fmt.Sprint(exit)))
	}
	return 0, fmt.Errorf("the peer's job %v failed: %w", args[0], err)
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
		_, _ = process.requests.Close(), process.cmd.Wait() // Its answers are in.
	}
}

type answer struct {
	figure float64
	err    error
}

// remember calls ask once for each question and number of threads. Without a Python
// every answer is zero. A failure is that of every cell that needs the answer.
func (s *sweep) remember(question []any, ask func() (float64, error)) float64 {
	key := fmt.Sprintln(threads(), question)
	a, known := s.answers[key]
	if !known && s.python != "" && s.failure == nil {
		a.figure, a.err = ask()
		s.answers[key] = a
	}
	s.fail(a.err)
	return a.figure
}

// peer returns the seconds of one of the script's jobs.
func (s *sweep) peer(args ...any) float64 {
	return s.remember(args, func() (float64, error) { return s.peers.figure("seconds", args...) })
}

// faster returns the yardstick with the least time.
func faster(yardsticks ...yardstick) yardstick {
	return slices.MinFunc(yardsticks, func(a, b yardstick) int { return cmp.Compare(a.time, b.time) })
}
