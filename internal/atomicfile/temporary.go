package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	tokenLength = 10
	tempSuffix  = ".tmp"
	// longestStem keeps a temporary name within the usual limit of 255 bytes.
	longestStem = 200
)

func (f *File) open() (err error) {
	if f.to.direct {
		f.file, err = os.OpenFile(f.to.path, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	mode, folder := fs.FileMode(0o666), filepath.Dir(f.to.path)
	if f.to.old != nil {
		if mode = f.to.old.Mode().Perm(); mode&0o222 == 0 {
			return errors.New("it is read-only")
		}
	}
	f.temporary = filepath.Join(folder, tempPrefix(f.to.path)+rand.Text()[:tokenLength]+tempSuffix)
	f.file = createUnnamed(folder, mode)
	if f.unnamed = f.file != nil; !f.unnamed {
		f.file, err = os.OpenFile(f.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	if err == nil && f.to.old != nil {
		_ = f.file.Chmod(mode) // Undoes the umask; some file systems have no permissions to set.
	}
	return err
}

func tempPrefix(path string) string {
	name := filepath.Base(path)
	return "." + strings.ToValidUTF8(name[:min(len(name), longestStem)], "") + "."
}

// RemoveLeftovers deletes the temporary files of earlier writes to path whose
// process was killed, on systems where those have names. A write to path that is under way would then fail.
func RemoveLeftovers(path string) {
	to, err := resolve(path)
	if err != nil || to.direct {
		return
	}
	folder, prefix := filepath.Dir(to.path), tempPrefix(to.path)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		rest, hasPrefix := strings.CutPrefix(entry.Name(), prefix)
		token, hasSuffix := strings.CutSuffix(rest, tempSuffix)
		if hasPrefix && hasSuffix && isToken(token) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// isToken reports whether text could have come from rand.Text.
func isToken(text string) bool {
	return len(text) == tokenLength && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}
