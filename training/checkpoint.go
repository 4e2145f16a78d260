package training

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/evoae/evoae/internal/atomicfile"
)

// CheckpointStore keeps the latest checkpoint of one run. Training never removes it:
// the caller does, once the finished model is safe.
type CheckpointStore interface {
	// Save replaces the checkpoint with what write produces. If write or the
	// saving fails, the earlier checkpoint must stay whole.
	Save(ctx context.Context, write func(io.Writer) error) error
	// Open returns the checkpoint. Where there is none, its error matches
	// [io/fs.ErrNotExist].
	Open(ctx context.Context) (io.ReadCloser, error)
}

// CheckpointFile is a [CheckpointStore] in the file that it names.
type CheckpointFile string

// Save replaces the file atomically.
func (f CheckpointFile) Save(_ context.Context, write func(io.Writer) error) error {
	return atomicfile.Write(string(f), write)
}

// Open opens the file.
func (f CheckpointFile) Open(context.Context) (io.ReadCloser, error) {
	return os.Open(string(f))
}

// Remove deletes the file, if there is one.
func (f CheckpointFile) Remove() error {
	if err := os.Remove(string(f)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// String returns the path, by which errors name the checkpoint.
func (f CheckpointFile) String() string { return string(f) }
