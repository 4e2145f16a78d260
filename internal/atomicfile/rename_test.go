package atomicfile

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"time"
)

func TestABusyFileIsWaitedForOnWindows(t *testing.T) {
	for _, c := range []struct {
		system         string
		code           syscall.Errno
		refusals, want int
	}{{"windows", 32, 3, 4}, {"windows", 5, 3, 4}, {"windows", 5, 99, 13}, {"windows", 2, 3, 1}, {"linux", 5, 3, 1}} {
		tries := 0
		err := retry(func() error {
			if tries++; tries > c.refusals {
				return nil
			}
			return &os.LinkError{Op: "rename", Err: c.code}
		}, c.system, func(time.Duration) {})
		if tries != c.want || errors.Is(err, c.code) != (c.want <= c.refusals) {
			t.Errorf("%+v: %v after %d tries", c, err, tries)
		}
	}
}
