package startup

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/evoae/evoae/internal/memory"
)

func TestTheFirstCollectionIsDelayedAndTheOthersKnowTheLimit(t *testing.T) {
	percent := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	collectUntil := func(done func() bool) {
		for tries := 0; !done(); tries++ {
			if runtime.GC(); tries == 1000 {
				t.Fatalf("the heap may still grow by %d%%", percent())
			}
			time.Sleep(time.Millisecond)
		}
	}
	collectUntil(func() bool { return percent() != 800 }) // as this package's initialisation left it
	defer debug.SetGCPercent(debug.SetGCPercent(70))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	if setUpHeap(0); percent() != 800 {
		t.Fatalf("the heap may grow by %d%%", percent())
	}
	collectUntil(func() bool { return percent() == 70 })
	if told := debug.SetMemoryLimit(-1); told > memory.Limit() || told < memory.Limit()/2 {
		t.Errorf("the collector's limit is %d, and the process's %d", told, memory.Limit())
	}
}
