package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/kernel"
)

// A sweep measures cells, and keeps what several of them need.
type sweep struct {
	*bench
	peers peerService
	// startUp is the time of an evoae process that does nothing.
	startUp  float64
	ceilings map[string]float64 // GFLOP/s, by kernels and threads
}

// A result is a cell's best round beside its yardstick.
type result struct {
	cell
	lap
	yardstick
}

// A yardstick is the time that a cell's job takes a peer, or would take at the
// processor's ceiling. It has no time where the peer cannot run.
type yardstick struct {
	against string
	time    float64
}

const ceilingName = "ceiling"

func (b *bench) sweepJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep [PATTERN]",
		Short: "Every method and command on data of many shapes, ranked by the distance from its peer",
		Long: `Every method and command on generated data of many shapes, ranked by the distance
from its peer or, where there is none, from the ceiling. A second table shows how
time and memory grow with ten times the rows or the width.

A cell's name is JOB/WAY/SIZE/FORMAT/THREADS/KERNELS. PATTERN is a regular
expression that picks cells by name.`,
		Example: `  bench sweep --csv sweep.csv
  bench sweep '^(pso|encode)/cli/'
  bench sweep --list /odd/`,
		Args: cobra.MaximumNArgs(1),
	}
	list := cmd.Flags().Bool("list", false, "only name the cells")
	csvFile := cmd.Flags().String("csv", "", "also write every cell to this file")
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
		s := &sweep{bench: b, peers: peerService{b, map[int]*peerProcess{}, map[string]float64{}}, ceilings: map[string]float64{}}
		defer s.peers.close()
		results, err := s.measureAll(cells)
		return errors.Join(s.report(results, *csvFile), err)
	})
}

// measureAll returns the results so far if a cell fails.
func (s *sweep) measureAll(cells []cell) (results []result, err error) {
	idle, err := s.best(s.processRunner("evoae", "version"), 10)
	if err != nil {
		return nil, err
	}
	s.startUp = idle.seconds
	for i, c := range cells {
		r, err := s.measure(c)
		if err != nil {
			return results, fmt.Errorf("%s: %w", c, err)
		}
		s.PrintErrf("%d of %d: %s took %s, %s × %s\n", i+1, len(cells), c, duration(r.seconds), ratio(r.time, r.seconds), r.against)
		results = append(results, r)
	}
	return results, nil
}

func (s *sweep) measure(c cell) (r result, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(c.threads))
	defer kernel.Use(c.family)()
	t, err := c.job.prepare(s, c)
	if err != nil {
		return r, err
	}
	ours := callRunner("evoae", t.call)
	if c.way == commandLine {
		ours.run = func() (lap, error) {
			l, err := s.processRunner("evoae", t.args...).run()
			return l, errors.Join(err, os.RemoveAll(t.leftover))
		}
	}
	if r.lap, err = s.best(ours, s.rounds); err != nil {
		return r, err
	}
	r.cell = c
	// A peer's own start-up is left out, so it is given evoae's.
	if r.yardstick, err = t.yardstick(); c.way == commandLine && (s.python != "" || r.against == ceilingName) {
		r.time += s.startUp
	}
	return r, err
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
func (s *sweep) atCeiling(flops float64) (yardstick, error) {
	key := fmt.Sprint(kernel.Family(), threads())
	if s.ceilings[key] == 0 {
		s.ceilings[key] = kernel.Ceiling(threads())
	}
	return yardstick{ceilingName, flops / s.ceilings[key] / 1e9}, nil
}
