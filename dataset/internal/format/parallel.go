package format

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// InParallel runs n jobs on at most threads goroutines, and returns the error
// of the earliest that failed.
func InParallel(threads, n int, job func(i int) error) error {
	if n == 1 {
		return job(0)
	}
	errs := make([]error, n)
	var group errgroup.Group
	group.SetLimit(UsableThreads(threads))
	for i := range n {
		group.Go(func() error {
			errs[i] = job(i)
			return errs[i]
		})
	}
	if group.Wait() == nil {
		return nil
	}
	return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
}

// UsableThreads returns threads, or the number of cores for 0.
func UsableThreads(threads int) int {
	if threads < 1 {
		return runtime.GOMAXPROCS(0)
	}
	return threads
}
