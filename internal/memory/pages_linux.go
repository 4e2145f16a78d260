package memory

import (
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// PreferHugePages asks for huge pages under the next bytes of the heap, which most Linux
// systems give only on request. Faulting small pages in takes up to half of the time of
// reading a file. It costs a few milliseconds and a collection, so it is for programs
// that have just started on large work.
func PreferHugePages(bytes int64) {
	// After a collection the slice could start on used pages, and Go would then clear all of it.
	var stats debug.GCStats
	if debug.ReadGCStats(&stats); stats.NumGC > 0 {
		return
	}
	// The slice is never touched, so it takes no memory. The heap reuses its addresses.
	_ = unix.Madvise(make([]byte, min(bytes, Limit()/16)), unix.MADV_HUGEPAGE)
	runtime.GC()
}
