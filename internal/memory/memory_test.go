package memory

import (
	"math"
	"runtime"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	if err := Check(1 << 20); err != nil {
		t.Errorf("a megabyte was refused: %v", err)
	}
	if err := Check(4e15); err == nil || !strings.Contains(err.Error(), "4.0 PB") {
		t.Errorf("four petabytes: got %v, want a refusal with the estimate", err)
	}
}

func TestFormat(t *testing.T) {
	for bytes, want := range map[int64]string{
		0: "0 bytes", 999: "999 bytes", 1000: "1.0 kB", 999_600: "1.0 MB", 9_990_000: "10 MB", 123e9: "123 GB", math.MaxInt64: "9.2 EB",
	} {
		if got := Format(bytes); got != want {
			t.Errorf("Format(%d) = %q, want %q", bytes, got, want)
		}
	}
}

func TestWhatIsHeldCountsAndGarbageDoesNot(t *testing.T) {
	const size = 64 << 20
	held := make([]byte, size)
	if CheckMore(Limit()-size/2) == nil {
		t.Error("a slice that is in use did not count")
	}
	runtime.KeepAlive(held)
	if err := CheckMore(Limit() - size/2); err != nil {
		t.Error(err)
	}
}
