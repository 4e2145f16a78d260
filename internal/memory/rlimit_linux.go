package memory

import (
	"fmt"
	"math"
	"os"
	"syscall"
)

// addressSpace is what `ulimit -v` or `ulimit -d`, as batch schedulers set them, leave for the heap.
func addressSpace() (uint64, error) {
	room := uint64(math.MaxInt64)
	// Each limit has its own count of pages in /proc/self/statm.
	for resource, field := range map[int]int{syscall.RLIMIT_AS: 0, syscall.RLIMIT_DATA: 5} {
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(resource, &limit); err == nil && limit.Cur < math.MaxInt64 {
			room = min(room, usable(limit.Cur, reserved(field)))
		}
	}
	return room, nil
}

// reserved is the address space that holds no heap: the program, and over a gigabyte that
// the runtime sets aside for its bookkeeping.
func reserved(field int) uint64 {
	var pages [6]int64
	text, _ := os.ReadFile("/proc/self/statm") // Without it, only the margin is kept.
	_, _ = fmt.Sscan(string(text), &pages[0], &pages[1], &pages[2], &pages[3], &pages[4], &pages[5])
	return uint64(max(0, pages[field]*int64(os.Getpagesize())-metric("/memory/classes/total:bytes")))
}

// usable keeps a margin, because the heap grows by whole arenas and never gives addresses
// back: a large slice does not fit the holes that smaller ones left.
func usable(limit, reserved uint64) uint64 { return (limit - min(limit, reserved)) / 4 * 3 }
