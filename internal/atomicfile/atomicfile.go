// Package atomicfile writes a file whole or not at all. Bytes stream into a
// temporary file beside the destination, which a rename then replaces, so an
// error, a full disk or a crash leaves the old file as it was. On Linux the
// temporary file has no name until it is whole, so a killed process leaves nothing.
//
// A replaced file keeps its permissions, a new one gets the usual ones, and a
// symbolic link keeps pointing at the new content. Destinations that cannot be
// replaced, such as /dev/stdout or a named pipe, are written directly.
package atomicfile

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const bufferSize = 64 << 10

// Write replaces path with what write produces. The writer is buffered.
func Write(path string, write func(io.Writer) error) error {
	file, err := Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	buffered := bufio.NewWriterSize(file, bufferSize)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.Commit()
}

// WriteFile replaces path with data.
func WriteFile(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteFrom replaces path with what source writes.
func WriteFrom(path string, source io.WriterTo) error {
	return Write(path, func(w io.Writer) error {
		_, err := source.WriteTo(w)
		return err
	})
}

// Check reports whether path could be written now, and changes nothing. Call it
// before long work, so that a mistyped folder does not cost the result.
func Check(path string) error {
	to, err := resolve(path)
	if err != nil {
		return writeError(path, err)
	}
	if to.direct {
		return nil // Opening a named pipe would wait for its reader, and closing would end it.
	}
	file, err := Create(path)
	if err != nil {
		return err
	}
	file.Discard()
	return nil
}

// Replaceable reports whether path names an ordinary file or nothing yet, and
// not a device or pipe. Only then does it make sense to put files beside it.
func Replaceable(path string) bool {
	to, err := resolve(path)
	return err == nil && !to.direct
}

// File is a pending replacement. Its writes are not buffered.
type File struct {
	path   string // as the caller spelt it, for messages
	to     destination
	file   *os.File
	failed error
	closed bool

	// temporary is the name of file before the rename. An unnamed file gets it only then.
	temporary string
	unnamed   bool
}

// Create starts a replacement of path. Defer Discard, and call Commit when all
// is written.
func Create(path string) (*File, error) {
	to, err := resolve(path)
	if err != nil {
		return nil, writeError(path, err)
	}
	f := &File{path: path, to: to}
	if err := f.open(); err != nil {
		return nil, writeError(path, err)
	}
	return f, nil
}

// Write adds to the pending content. Once it has failed, so will Commit.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	if err != nil {
		f.failed = writeError(f.path, err)
		return n, f.failed
	}
	return n, nil
}

// Rewrite replaces the first bytes of the pending content, unless the destination is written directly.
func (f *File) Rewrite(start []byte) error {
	if f.to.direct {
		return errors.ErrUnsupported
	}
	if _, err := f.file.WriteAt(start, 0); err != nil {
		f.failed = writeError(f.path, err)
	}
	return f.failed
}

// Commit makes the content durable and puts it in place.
func (f *File) Commit() error {
	defer f.Discard()
	if f.failed != nil {
		return f.failed
	}
	if err := f.replace(); err != nil {
		return writeError(f.path, err)
	}
	f.closed = true
	return nil
}

func (f *File) replace() error {
	if f.to.direct {
		return f.file.Close()
	}
	if err := f.file.Sync(); err != nil {
		return err
	}
	if f.unnamed {
		if err := giveName(f.file, f.temporary); err != nil {
			return err
		}
	}
	if err := f.file.Close(); err != nil {
		return err
	}
	if err := rename(f.temporary, f.to.path); err != nil {
		return err
	}
	SyncFolder(filepath.Dir(f.to.path))
	return nil
}

// Discard drops the pending content. It does nothing after Commit.
func (f *File) Discard() {
	if f.closed {
		return
	}
	f.closed = true
	_ = f.file.Close()
	if !f.to.direct {
		_ = os.Remove(f.temporary)
	}
}

// SyncFolder makes a rename survive a power cut. Windows and some file systems
// cannot do it, and the file is in place by then, so failure is no error.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// writeError names the destination in place of the temporary file.
func writeError(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	return &fs.PathError{Op: "cannot write", Path: path, Err: err}
}
