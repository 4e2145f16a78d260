package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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
