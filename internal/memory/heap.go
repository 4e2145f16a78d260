package memory

import (
	"os"
	"runtime"
	"runtime/debug"
)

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
