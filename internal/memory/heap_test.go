package memory

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

func TestOnlyTheFirstCollectionIsDelayed(t *testing.T) {
	percent := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	defer debug.SetGCPercent(debug.SetGCPercent(70))
	runtime.GC()
	if DelayFirstCollection(); percent() != 400 {
		t.Fatalf("the heap may grow by %d%%", percent())
	}
	for tries := 0; percent() != 70; tries++ {
		if runtime.GC(); tries == 1000 {
			t.Fatalf("the heap may still grow by %d%%", percent())
		}
		time.Sleep(time.Millisecond)
	}
}
