package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/optimize/optimizetest"
)

//go:embed cmaes.py
var cmaesScript []byte

// A cmaesProblem is what both sides solve. The fields' names are those that cmaes.py reads.
type cmaesProblem struct {
	Function      string
	Rotation      [][]float64
	Starts        [][]float32
	Sigma, Target float64
	Budget        int64
}

// effort is what one run took to reach the target. A failure has zeros.
type effort struct{ Evaluations, Seconds float64 }

func (b *bench) cmaesJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cmaes",
		Short: "cma-es on rotated test functions, beside pycma",
		Long: `The evaluations and the time that cma-es and pycma need to reach a loss of 1e-4 on
rotated test functions, on one thread. Both get the same starts, uniform within ±4, and a step
size of 2, and restart with their default growth of the population. Each figure is the median
over the seeds, with a failure as infinite. The peer's Python needs cma.`,
		Args: cobra.NoArgs,
	}
	seeds := cmd.Flags().Int("seeds", 15, "runs of each problem")
	return b.job(cmd, func([]string) error {
		if *seeds < 1 {
			return errors.New("--seeds must be at least 1")
		}
		rows := [][]string{{"problem", "evaluations", "time", "pycma's evaluations", "time", "ratio of evaluations", "of time"}}
		for _, c := range []struct {
			f         optimizetest.Function
			dimension int
		}{
			{optimizetest.Ellipsoid(), 10}, {optimizetest.Ellipsoid(), 40},
			{optimizetest.Rosenbrock(), 10}, {optimizetest.Rosenbrock(), 40}, {optimizetest.Rastrigin(), 10},
		} {
			row, err := b.compareCMAES(c.f, newCMAESProblem(c.f.Name, c.dimension, *seeds))
			if err != nil {
				return err
			}
			rows = append(rows, append([]string{fmt.Sprint(c.f.Name, ", ", c.dimension)}, row...))
		}
		return b.printTable(fmt.Sprintf("Medians of %d seeds to a loss of 1e-4, %s kernels", *seeds, b.family), rows)
	})
}

func newCMAESProblem(function string, dimension, seeds int) cmaesProblem {
	p := cmaesProblem{Function: function, Rotation: optimizetest.Rotation(dimension), Sigma: 2, Target: 1e-4, Budget: 1e6}
	random := rand.New(rand.NewPCG(1, uint64(dimension)))
	for range seeds {
		start := make([]float32, dimension)
		for i := range start {
			start[i] = 8*random.Float32() - 4
		}
		p.Starts = append(p.Starts, start)
	}
	return p
}

func (b *bench) compareCMAES(f optimizetest.Function, p cmaesProblem) ([]string, error) {
	efforts := make([]effort, len(p.Starts))
	for seed := range efforts {
		var err error
		if efforts[seed], err = p.solve(b.Context(), optimizetest.Rotated(f, p.Rotation), seed); err != nil {
			return nil, err
		}
	}
	ours := medianEffort(efforts)
	row := []string{fmt.Sprint(ours.Evaluations), duration(ours.Seconds)}
	if b.python == "" {
		return row, nil
	}
	theirs, err := b.pycma(p)
	return append(row, fmt.Sprint(theirs.Evaluations), duration(theirs.Seconds),
		fmt.Sprintf("%.2f", ours.Evaluations/theirs.Evaluations), fmt.Sprintf("%.3f", ours.Seconds/theirs.Seconds)), err
}

func (p cmaesProblem) solve(parent context.Context, f optimizetest.Function, seed int) (spent effort, _ error) {
	ctx, reached := context.WithCancel(parent)
	defer reached()
	problem := optimize.Problem{
		Start: p.Starts[seed], Seed: uint64(seed), Evaluations: p.Budget,
		Settings: map[string]float64{"sigma": p.Sigma},
	}
	calls, began := 0.0, time.Now()
	_, err := optimize.Minimize(ctx, optimize.CMAES(), problem, func(x []float32) float64 {
		loss := f.Loss(x)
		if calls++; loss <= p.Target && ctx.Err() == nil {
			spent = effort{calls, time.Since(began).Seconds()}
			reached()
		}
		return loss
	})
	if spent.Evaluations > 0 {
		err = nil
	}
	return spent, err
}

func (b *bench) pycma(p cmaesProblem) (effort, error) {
	script, file := b.path("cmaes.py"), b.path("problem.json")
	text, err := json.Marshal(p)
	if err = errors.Join(err, os.WriteFile(script, cmaesScript, 0o600), os.WriteFile(file, text, 0o600)); err != nil {
		return effort{}, err
	}
	process, err := b.execute(b.python, script, file)
	if err != nil {
		return effort{}, err
	}
	var efforts []effort
	if err := json.Unmarshal(process.output, &efforts); err != nil || len(efforts) != len(p.Starts) {
		return effort{}, fmt.Errorf("pycma printed %q, not one result for each start", process.output)
	}
	return medianEffort(efforts), nil
}

func medianEffort(efforts []effort) effort {
	var evaluations, seconds []float64
	for _, e := range efforts {
		if e.Evaluations == 0 {
			e = effort{math.Inf(1), math.Inf(1)}
		}
		evaluations, seconds = append(evaluations, e.Evaluations), append(seconds, e.Seconds)
	}
	slices.Sort(evaluations)
	slices.Sort(seconds)
	return effort{evaluations[len(efforts)/2], seconds[len(efforts)/2]}
}
