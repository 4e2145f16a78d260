package main

import (
	"os"
	"syscall"
)

// peakMemory is never below this process's own peak, which a child inherits.
// So jobs that report it stream their inputs to disk.
func peakMemory(process *os.ProcessState) int64 {
	return 1024 * int64(process.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // 32 bits on some systems
}
