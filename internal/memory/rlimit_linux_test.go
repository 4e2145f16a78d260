//go:build !race

package memory

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
)

// The test runs itself under the limit, where a wrong Limit ends in the runtime's dump.
func TestAllOfTheLimitCanBeUsed(t *testing.T) {
	if os.Getenv("EVOAE_TEST_LIMITED") == "" {
		for _, limit := range []string{"-v 3000000", "-d 600000"} {
			child := exec.CommandContext(t.Context(), "sh", "-c", "ulimit "+limit+` && exec "$0" -test.run `+t.Name(), os.Args[0])
			child.Env = append(os.Environ(), "EVOAE_TEST_LIMITED=1")
			if output, err := child.CombinedOutput(); err != nil {
				t.Errorf("ulimit %s: %v\n%.500s", limit, err, output)
			}
		}
		return
	}
	if Limit() < 200e6 || Limit() > 3e9 {
		t.Fatalf("the limit is %s", Format(Limit()))
	}
	var held [8][]byte
	for i := range held {
		held[i] = make([]byte, Limit()/int64(len(held)))
	}
	runtime.KeepAlive(held)
}
