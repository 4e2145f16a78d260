//go:build !linux

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
)

// createUnnamed returns nil: only Linux can name a file after it is written.
func createUnnamed(string, fs.FileMode) *os.File { return nil }

func giveName(*os.File, string) error { return errors.ErrUnsupported }
