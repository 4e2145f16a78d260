package kernel

import (
	"time"

	"github.com/evoae/evoae/internal/parallel"
)

// Ceiling measures, for about half a second, how many float32 GFLOP/s the
// family in use reaches on threads cores when it does nothing but multiply-add.
func Ceiling(threads int) float64 {
	const trials, calls, rounds = 12, 64, 1 << 18
	pool := parallel.NewPool(threads)
	defer pool.Close()
	flops := float64(active.spin(rounds) * calls * pool.Threads())
	best := 0.0
	for range trials {
		start := time.Now()
		pool.Run(calls*pool.Threads(), func(_, _ int) { active.spin(rounds) })
		best = max(best, flops/time.Since(start).Seconds()/1e9)
	}
	return best
}
