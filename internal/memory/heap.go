package memory

import (
	"runtime"
	"runtime/debug"
)

// DelayFirstCollection lets a program's heap reach 16 MB in place of 4 before it is first
// collected. A command on a few rows then needs no collection at all.
func DelayFirstCollection() {
	const percent = 400
	usual := debug.SetGCPercent(percent)
	restore := func(usual int) { debug.SetGCPercent(usual) }
	if usual < 0 || usual > percent {
		restore(usual)
		return
	}
	runtime.AddCleanup(new([64]byte), restore, usual)
}
