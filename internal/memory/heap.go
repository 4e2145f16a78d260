package memory

import (
	"os"
	"runtime"
	"runtime/debug"
)

// SetUpHeap tunes the collector for a command. A library must not call it.
//
// Near the Limit, the collector works harder instead of letting the heap double. And the heap
// may reach 16 MB in place of 4 before it is first collected, so a command on a few rows
// needs no collection at all. GOGC and a lower GOMEMLIMIT are respected.
func SetUpHeap() {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), Limit()/10*9))
	const percent = 400
	usual := debug.SetGCPercent(percent)
	restore := func(usual int) { debug.SetGCPercent(usual) }
	if usual < 0 || usual > percent {
		restore(usual)
		return
	}
	runtime.AddCleanup(new([64]byte), restore, usual)
}

// HoldLargeData tells the collector that a command has read data that stays. If
// that is large, garbage may grow to a fifth of the heap and not to all of it.
// Such data holds few pointers, so the further collections cost little.
func HoldLargeData() {
	const large, percent = 64 << 20, 20
	if metric(heapObjects) > large && os.Getenv("GOGC") == "" {
		runtime.GC()
		debug.SetGCPercent(percent)
	}
}
