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

// destination is where bytes written to a path end up.
type destination struct {
	path   string      // symbolic links followed
	old    fs.FileInfo // nil for a new file
	direct bool        // a device, pipe or inherited descriptor
}

func resolve(path string) (destination, error) {
	if path == "" {
		return destination{}, errors.New("the file name is empty")
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return resolveNew(path)
	case err != nil:
		return destination{}, err
	case info.IsDir():
		return destination{}, errors.New("it is a folder")
	case !info.Mode().IsRegular() || isDescriptor(path):
		return destination{path: path, direct: true}, nil
	}
	target, err := filepath.EvalSymlinks(path)
	return destination{path: target, old: info}, err
}

// resolveNew handles a path with no file behind it, which may yet be a link.
func resolveNew(path string) (destination, error) {
	folder, name := filepath.Split(path)
	if target, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(target) {
			target = folder + target
		}
		return resolve(target)
	}
	folder, err := filepath.EvalSymlinks(folder + ".")
	if errors.Is(err, fs.ErrNotExist) {
		err = missingFolderError{}
	}
	return destination{path: filepath.Join(folder, name)}, err
}

type missingFolderError struct{}

func (missingFolderError) Error() string { return "its folder does not exist" }
func (missingFolderError) Unwrap() error { return fs.ErrNotExist }

// isDescriptor tells the names of inherited descriptors. They look like regular
// files when a shell redirects them to one, but the shell owns that file.
func isDescriptor(path string) bool {
	path = filepath.Clean(path)
	return path == "/dev/stdout" || path == "/dev/stderr" ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

func (d destination) open() (*os.File, error) {
	if d.direct {
		return os.OpenFile(d.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	mode := fs.FileMode(0o666)
	if d.old != nil {
		mode = d.old.Mode().Perm()
		if mode&0o222 == 0 {
			return nil, errors.New("it is read-only")
		}
	}
	name := tempPrefix(d.path) + rand.Text()[:tokenLength] + tempSuffix
	file, err := os.OpenFile(filepath.Join(filepath.Dir(d.path), name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && d.old != nil {
		_ = file.Chmod(mode) // Undoes the umask; some file systems have no permissions to set.
	}
	return file, err
}

func tempPrefix(path string) string {
	name := filepath.Base(path)
	return "." + strings.ToValidUTF8(name[:min(len(name), longestStem)], "") + "."
}

// RemoveLeftovers deletes the temporary files of earlier writes to path whose
// process was killed. A write to path that is under way would then fail.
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
