package main

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// start starts a process on the first of the cores that this one may use.
func start(cmd *exec.Cmd, cores int) (began time.Time, err error) {
	runtime.LockOSThread() // The child inherits this thread's cores.
	defer runtime.UnlockOSThread()
	var allowed, chosen unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return began, err
	}
	for core := 0; chosen.Count() < min(cores, allowed.Count()); core++ {
		if allowed.IsSet(core) {
			chosen.Set(core)
		}
	}
	if err := unix.SchedSetaffinity(0, &chosen); err != nil {
		return began, err
	}
	defer unix.SchedSetaffinity(0, &allowed) //nolint:errcheck // it had them a moment ago
	forgetPeak()
	return time.Now(), cmd.Start()
}

// forgetPeak lowers this process's peak of memory, from which a child's begins.
func forgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // Without it, peaks can only read too high.
}

func peakMemory(process *os.ProcessState) int64 {
	return 1024 * int64(process.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // 32 bits on some systems
}
