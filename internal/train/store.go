package train

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/evoae/evoae/internal/atomicfile"
)

// Store keeps the latest checkpoint of one run. Training never removes it:
// the caller does, once the finished model is safe.
type Store interface {
	// Save replaces the checkpoint with what write produces. If write or the
	// saving fails, the earlier checkpoint must stay whole.
	Save(ctx context.Context, write func(io.Writer) error) error
	// Open returns the checkpoint. Where there is none, its error matches
	// [io/fs.ErrNotExist].
	Open(ctx context.Context) (io.ReadCloser, error)
}

// ErrCheckpointExists stops a fresh run from overwriting an unfinished one.
var ErrCheckpointExists = errors.New("an unfinished run left a checkpoint: resume it, or delete it to start afresh")

// FileStore is a [Store] in the file that it names.
type FileStore string

// Save replaces the file atomically.
func (f FileStore) Save(_ context.Context, write func(io.Writer) error) error {
	return atomicfile.Write(string(f), write)
}

// Open opens the file.
func (f FileStore) Open(context.Context) (io.ReadCloser, error) {
	return os.Open(string(f))
}

// Remove deletes the file, if there is one.
func (f FileStore) Remove() error {
	if err := os.Remove(string(f)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// String returns the path, by which errors name the checkpoint.
func (f FileStore) String() string { return string(f) }
