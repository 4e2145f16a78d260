// Package memory refuses work that cannot fit before anything is allocated,
// because Go cannot recover from running out of memory.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Limit is the number of bytes that this process may use: the machine's memory, or its
// container's limit or what is left of its address space if that is lower.
func Limit() int64 { return limit() }

var limit = sync.OnceValue(func() int64 {
	lowest := uint64(math.MaxInt)
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup, addressSpace} {
		if bytes, err := provider(); err == nil {
			lowest = min(lowest, bytes)
		}
	}
	return int64(lowest)
})

// Check returns an error such as "needs about 12 GB of memory, and this machine
// allows 8.0 GB" if bytes exceeds the Limit. The caller adds what needs it, and
// what to lower.
func Check(bytes int64) error {
	if bytes > Limit() {
		return fmt.Errorf("needs about %s of memory, and this machine allows %s", Format(bytes), Format(Limit()))
	}
	return nil
}

// CheckMore is Check for bytes that come on top of all that the process holds now,
// such as the table that was read.
func CheckMore(bytes int64) error {
	bytes = min(bytes, math.MaxInt64/2)
	if Check(bytes+metric(heapObjects)) != nil {
		runtime.GC() // Some of the objects may be garbage.
	}
	return Check(bytes + metric(heapObjects))
}

const heapObjects = "/memory/classes/heap/objects:bytes"

func metric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// Format writes a number of bytes with a decimal unit, such as "1.7 MB".
func Format(bytes int64) string {
	value, units := float64(bytes), []string{"bytes", "kB", "MB", "GB", "TB", "PB", "EB"}
	unit := 0
	for ; value >= 999.5; unit++ {
		value /= 1000
	}
	if unit > 0 && value < 9.95 {
		return fmt.Sprintf("%.1f %s", value, units[unit])
	}
	return fmt.Sprintf("%.0f %s", value, units[unit])
}
