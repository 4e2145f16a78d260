//go:build unix

package main

import (
	"syscall"
	"time"
)

// processorTime grows by the time that this process computes.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for another first argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
