package atomicfile

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"
)

// rename waits out a virus scanner, an indexer or a reader that holds either file open,
// during which Windows refuses.
func rename(from, to string) error {
	return retry(func() error { return os.Rename(from, to) }, runtime.GOOS, time.Sleep)
}

// retry repeats an operation for about four seconds while a file is busy.
func retry(operation func() error, system string, sleep func(time.Duration)) error {
	const accessDenied, sharingViolation, lockViolation = syscall.Errno(5), syscall.Errno(32), syscall.Errno(33)
	for pause := time.Millisecond; ; pause *= 2 {
		err := operation()
		busy := errors.Is(err, accessDenied) || errors.Is(err, sharingViolation) || errors.Is(err, lockViolation)
		if !busy || system != "windows" || pause > 3*time.Second {
			return err
		}
		sleep(pause)
	}
}
