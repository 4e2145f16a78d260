package startup

import (
	"math"
	"runtime/debug"
	"runtime/metrics"
	"testing"

	"github.com/evoae/evoae/internal/memory"
)

func metric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func TestTheHeapGetsRoomAndTheCollectorKeepsItsSettings(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(70))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	setUpHeap(0)
	if percent, room := metric("/gc/gogc:percent"), metric("/gc/heap/goal:bytes")-metric("/gc/heap/live:bytes"); percent != 70 || room < 10<<20 || room > 18<<20 {
		t.Errorf("the heap may grow by %d%%, which is %d bytes", percent, room)
	}
	if told := debug.SetMemoryLimit(-1); told > memory.Limit() || told < memory.Limit()/2 {
		t.Errorf("the collector's limit is %d, and the process's %d", told, memory.Limit())
	}
	debug.SetMemoryLimit(64 << 20)
	if setUpHeap(0); debug.SetMemoryLimit(-1) != 64<<20 {
		t.Error("a lower limit was raised")
	}
}
