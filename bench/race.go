package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/evoae/evoae/internal/memory"
)

// A runner is one way to do a job.
type runner struct {
	name string
	peer bool
	run  func() (lap, error)
}

// A lap is one round of one runner.
type lap struct {
	seconds float64
	peak    int64 // bytes of memory, or 0 if unknown
	remark  string
}

// processRunner times a whole evoae process.
func (b *bench) processRunner(name string, args ...any) runner {
	return runner{name: name, run: func() (lap, error) {
		process, err := b.evoae(args...)
		return lap{seconds: process.seconds, peak: process.peak}, err
	}}
}

// callRunner times work in this process: the best of the trials that fit in a
// twentieth of a second. Quick work is called often enough for the clock to tell.
func callRunner(name string, work func() error) runner {
	const shortestTrial, round = 1e-3, 0.05 // seconds
	return runner{name: name, run: func() (l lap, err error) {
		call := func() { err = cmp.Or(err, work()) }
		if l.seconds = fastest(1, 1, call); l.seconds < round/2 {
			calls := 1 + int(shortestTrial/max(fastest(1, 1, call), 1e-7))
			l.seconds = fastest(int(round/max(l.seconds, shortestTrial)), calls, call)
		}
		return l, err
	}}
}

// peerRunner takes the peer's own word for its time: scale times the figure of that name.
func (b *bench) peerRunner(name, figure string, scale float64, args ...any) runner {
	return runner{name, true, func() (lap, error) {
		reported, err := b.peer(figure, args...)
		return lap{seconds: scale * reported[figure]}, err
	}}
}

// race runs the runners in turn, round after round, and prints how they compare.
// flops is the job's arithmetic, or 0 if that differs between them.
func (b *bench) race(title string, flops float64, runners ...runner) error {
	runners = slices.DeleteFunc(runners, func(r runner) bool { return r.peer && b.python == "" })
	laps := make([][]lap, len(runners))
	for round := range b.rounds {
		if flops > 0 {
			b.measureCeiling()
		}
		for i, r := range runners {
			l, err := r.run()
			if err != nil {
				return err
			}
			b.PrintErrf("round %d: %s took %s\n", round+1, r.name, duration(l.seconds))
			laps[i] = append(laps[i], l)
		}
	}
	return b.printResults(title, standings(runners, laps, flops, b.ceiling))
}

// standings has a row for each runner, and a column of ratios for each peer.
func standings(runners []runner, laps [][]lap, flops, ceiling float64) [][]string {
	header := []string{"", "best", "worst"}
	var peerSeconds []float64
	for i, r := range runners {
		slices.SortFunc(laps[i], func(a, b lap) int { return cmp.Compare(a.seconds, b.seconds) })
		if r.peer {
			header, peerSeconds = append(header, "× "+r.name), append(peerSeconds, laps[i][0].seconds)
		}
	}
	if flops > 0 {
		header = append(header, "GFLOP/s", "of ceiling")
	}
	rows := [][]string{append(header, "")}
	for i, r := range runners {
		best, worst := laps[i][0], laps[i][len(laps[i])-1]
		row := []string{r.name, duration(best.seconds), duration(worst.seconds)}
		for _, seconds := range peerSeconds {
			row = append(row, fmt.Sprintf("%.2f", seconds/best.seconds))
		}
		if flops > 0 {
			row = append(row, speed(flops, best.seconds, ceiling)...)
		}
		rows = append(rows, append(row, strings.TrimSpace(peak(laps[i])+"  "+best.remark)))
	}
	return rows
}

// speed gives GFLOP/s and their share of the ceiling.
func speed(flops, seconds, ceiling float64) []string {
	rate := flops / seconds / 1e9
	return []string{fmt.Sprintf("%.1f", rate), fmt.Sprintf("%.0f%%", 100*rate/ceiling)}
}

func peak(laps []lap) string {
	if most := slices.MaxFunc(laps, func(a, b lap) int { return cmp.Compare(a.peak, b.peak) }).peak; most > 0 {
		return memory.Format(most) + " at peak"
	}
	return ""
}

func duration(seconds float64) string {
	switch {
	case seconds >= 0.9995:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds >= 0.9995e-3:
		return fmt.Sprintf("%.3g ms", seconds*1e3)
	}
	return fmt.Sprintf("%.3g µs", seconds*1e6)
}

// printResults prints a table under the conditions that all its rows share.
func (b *bench) printResults(title string, rows [][]string) error {
	title += fmt.Sprintf("\n%s kernels, threads: %d", b.family, threads())
	if b.ceiling > 0 {
		title += fmt.Sprintf(", float32 ceiling %.0f GFLOP/s", b.ceiling)
	}
	return b.printTable(title, rows)
}

func (b *bench) printTable(title string, rows [][]string) error {
	table := tabwriter.NewWriter(b.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\n\n", title)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

// fastest returns the seconds that one call of work takes in the best of several trials.
func fastest(trials, calls int, work func()) float64 {
	times := make([]float64, trials)
	for i := range times {
		start := time.Now()
		for range calls {
			work()
		}
		times[i] = time.Since(start).Seconds() / float64(calls)
	}
	return slices.Min(times)
}
