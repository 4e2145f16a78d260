package parallel_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/evoae/evoae/internal/parallel"
)

func ExamplePool() {
	pool := parallel.NewPool(2)
	defer pool.Close()
	squares := make([]int, 5)
	pool.Run(len(squares), func(_, i int) { squares[i] = i * i })
	fmt.Println(squares)
	// Output: [0 1 4 9 16]
}

func TestEveryItemRunsOnce(t *testing.T) {
	for _, pool := range []*parallel.Pool{nil, parallel.NewPool(1), parallel.NewPool(2), parallel.NewPool(7)} {
		for round := range 400 {
			// Plain counters, so that the race detector sees any overlap.
			byItem, byWorker := make([]int, round%23), make([]int, pool.Threads())
			pool.Run(len(byItem), func(worker, i int) {
				byItem[i]++
				byWorker[worker]++
				if round%100 == 0 {
					time.Sleep(time.Millisecond) // long enough for the others to park
				}
			})
			for i, calls := range byItem {
				if calls != 1 {
					t.Fatalf("%d threads: item %d of %d ran %d times", pool.Threads(), i, len(byItem), calls)
				}
			}
		}
		pool.Close()
	}
}

func TestParkedWorkersWake(t *testing.T) {
	pool := parallel.NewPool(2)
	defer pool.Close()
	time.Sleep(5 * time.Millisecond)
	meeting := make(chan struct{})
	pool.Run(2, func(_, _ int) {
		select {
		case meeting <- struct{}{}:
		case <-meeting:
		case <-time.After(time.Minute):
			t.Error("the two items never ran at once")
		}
	})
}

func TestPanicReachesTheCaller(t *testing.T) {
	pool := parallel.NewPool(3)
	defer pool.Close()
	defer func() {
		if got := recover(); got != "broken" {
			t.Errorf("recovered %v", got)
		}
	}()
	pool.Run(30, func(_, i int) {
		if i == 29 {
			panic("broken")
		}
	})
}
