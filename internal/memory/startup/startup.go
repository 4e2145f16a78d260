// Package startup sets up the heap of a command that imports it. A library must not.
//
// It does so as it is initialised, because the packages that follow it take a few
// megabytes, and faulting those in and collecting them would be a quarter of a short command's time.
package startup

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/evoae/evoae/internal/memory"
)

// ballast counts as live, so that the heap may grow by as much between collections. It is
// never touched, and so takes no memory.
var ballast []byte //nolint:unused // The collector sees it.

func init() { setUpHeap(fileBytes(os.Args[1:])) }

// setUpHeap respects GOGC and a lower GOMEMLIMIT.
func setUpHeap(inputBytes int64) {
	const mostBallast, leastHeap, growth, mostHeap = 16 << 20, 32 << 20, 8, 1 << 30
	// Near the limit, the collector works harder instead of letting the heap double.
	limit := min(debug.SetMemoryLimit(-1), memory.Limit()/10*9)
	debug.SetMemoryLimit(limit)
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or these slices would start a collection that comes too early
	ballast = make([]byte, min(mostBallast, limit/16))
	preferHugePages(min(leastHeap+growth*inputBytes, mostHeap, limit/16))
	runtime.GC()
}

// fileBytes adds up the sizes of those arguments that name files.
func fileBytes(args []string) (bytes int64) {
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
