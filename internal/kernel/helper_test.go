package kernel_test

import (
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/evoae/evoae/internal/kernel"
)

// lengths reach every combination of interleaved, single and partial vectors.
var lengths = []int{0, 1, 3, 4, 7, 8, 9, 15, 16, 17, 31, 33, 48, 64, 65, 127, 150}

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func draws(t testing.TB, r *rand.Rand, n int, lo, hi float32) []float32 {
	t.Helper()
	x := fenced(t, n)
	for i := range x {
		x[i] = lo + (hi-lo)*r.Float32()
	}
	return x
}

func near(t *testing.T, what string, got float32, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance*max(1, math.Abs(want))) {
		t.Fatalf("%s: got %g, want %g", what, got, want)
	}
}

func TestUnusableFamilyIsNamed(t *testing.T) {
	if err := kernel.Check(); err != nil {
		t.Fatalf("EVOAE_KERNEL=%s: %v", os.Getenv("EVOAE_KERNEL"), err)
	}
	defer func() {
		if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), "portable") {
			t.Errorf("got %v, want an error that lists the families", err)
		}
	}()
	kernel.Use("sse2")
}
