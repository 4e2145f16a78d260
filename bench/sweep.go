package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/kernel"
)

// A sweep measures cells, and keeps what several of them need.
type sweep struct {
	*bench
	peers   peerService
	answers map[string]answer
	// startUp is the time of an evoae process that does nothing.
	startUp  float64
	ceilings map[string]float64 // GFLOP/s, by kernels and threads
	// failure is the first one of the cell at hand.
	failure error
}

func (s *sweep) fail(err error) { s.failure = cmp.Or(s.failure, err) }

// A result is a cell's best round beside its yardstick, or why it lacks either.
type result struct {
	cell
	lap
	yardstick
	failure error
}

// A yardstick is the time that a cell's job takes a peer, or would take at the
// processor's ceiling. It has no time where the peer cannot run.
type yardstick struct {
	against string
	time    float64
}

func (y yardstick) plus(seconds float64) yardstick { return yardstick{y.against, y.time + seconds} }

const ceilingName = "ceiling"

func (b *bench) sweepJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep [PATTERN]",
		Short: "Every method and command on data of many shapes, ranked by the distance from its peer",
		Long: `Every method and command on generated data of many shapes, ranked by the distance
from its peer or, where there is none, from the ceiling. Further tables show how
time and memory grow with ten times the rows or the width, and each job's median.
A cell that fails is listed with its cause, and makes the exit status 1 at the end.

A cell's name is JOB/WAY/SIZE/FORMAT/THREADS/KERNELS. PATTERN is a regular
expression that picks cells by name.`,
		Example: `  bench sweep --csv sweep.csv
  bench sweep '^(pso|encode)/cli/'
  bench sweep --list /odd/`,
		Args: cobra.MaximumNArgs(1),
	}
	list := cmd.Flags().Bool("list", false, "only name the cells")
	csvFile := cmd.Flags().String("csv", "", "also write every cell to this file")
	profile := cmd.Flags().String("profile", "", "write a CPU profile of the Go API's cells to this file, with each one's name as the tag cell")
	limit := cmd.Flags().Duration("peer-limit", 2*time.Minute, "time after which one job of a peer counts as hung")
	return b.job(cmd, func(args []string) error {
		pattern, err := regexp.Compile(append(args, "")[0])
		if err != nil {
			return err
		}
		cells := slices.DeleteFunc(allCells(b.family), func(c cell) bool { return !pattern.MatchString(c.String()) })
		if len(cells) == 0 {
			return fmt.Errorf("no cell matches %q; --list names them all", pattern)
		}
		if *list {
			for _, c := range cells {
				fmt.Fprintln(b.OutOrStdout(), c)
			}
			return nil
		}
		if *profile != "" {
			file, err := os.Create(*profile)
			if err == nil {
				err = pprof.StartCPUProfile(file)
			}
			if err != nil {
				return err
			}
			defer func() { pprof.StopCPUProfile(); _ = file.Close() }()
		}
		s := &sweep{bench: b, peers: peerService{b, map[int]*peerProcess{}, *limit}, answers: map[string]answer{}, ceilings: map[string]float64{}}
		defer s.peers.close()
		results, err := s.measureAll(cells)
		return errors.Join(s.report(results, *csvFile), err)
	})
}

// measureAll goes on after a cell that fails. If interrupted, it returns the results so far.
func (s *sweep) measureAll(cells []cell) (results []result, err error) {
	idle, err := s.best(s.processRunner("evoae", "version"), 10)
	if err != nil {
		return nil, err
	}
	s.startUp = idle.seconds
	for i, c := range cells {
		r := s.measure(c)
		if s.Context().Err() != nil {
			return results, s.Context().Err()
		}
		if results = append(results, r); r.failure != nil {
			s.PrintErrf("%d of %d: %s failed: %v\n", i+1, len(cells), c, r.failure)
		} else {
			s.PrintErrf("%d of %d: %s took %s, %s × %s\n", i+1, len(cells), c, duration(r.seconds), ratio(r.time, r.seconds), r.against)
		}
	}
	if failed := len(failures(results)) - 1; failed > 0 {
		err = fmt.Errorf("%d of %d cells failed", failed, len(cells))
	}
	return results, err
}

func (s *sweep) measure(c cell) (r result) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(c.threads))
	defer kernel.Use(c.family)()
	s.failure, r.cell = nil, c
	t, err := c.job.prepare(s, c)
	if r.failure = cmp.Or(s.failure, err); r.failure != nil {
		return r
	}
	ours, wholeProcess := callRunner("evoae", t.call), t.run == nil && c.way == commandLine
	if t.run != nil {
		ours.run = t.run
	} else if wholeProcess {
		ours.run = func() (lap, error) {
			l, err := s.processRunner("evoae", t.args...).run()
			return l, errors.Join(err, os.RemoveAll(t.leftover))
		}
	}
	pprof.Do(s.Context(), pprof.Labels("cell", c.String()), func(context.Context) { r.lap, r.failure = s.best(ours, s.rounds) })
	if r.failure != nil {
		return r
	}
	switch r.yardstick = t.yardstick(); {
	case s.failure != nil:
		r.time, r.failure = 0, s.failure
	case wholeProcess && r.time > 0: // A peer's own start-up is left out, so it is given evoae's.
		r.time += s.startUp
	}
	return r
}

// best returns the fastest of some rounds. Slow work gets fewer, as it varies less.
func (s *sweep) best(r runner, rounds int) (best lap, err error) {
	const enough = 1 // second
	for round, spent := 0, 0.0; round < rounds && spent < enough; round++ {
		l, err := r.run()
		if err = errors.Join(err, s.Context().Err()); err != nil {
			return l, err
		}
		if spent += l.seconds; round == 0 || l.seconds < best.seconds {
			best = l
		}
	}
	return best, nil
}

// atCeiling is the yardstick of a job without a peer, from its arithmetic.
func (s *sweep) atCeiling(flops float64) yardstick {
	key := fmt.Sprint(kernel.Family(), threads())
	if s.ceilings[key] == 0 {
		s.ceilings[key] = kernel.Ceiling(threads())
	}
	return yardstick{ceilingName, flops / s.ceilings[key] / 1e9}
}
