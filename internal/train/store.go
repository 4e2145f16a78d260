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

// Reasons why a run does not go on from its Store.
var (
	// ErrCheckpointExists stops a fresh run from overwriting an unfinished one.
	ErrCheckpointExists = errors.New("an unfinished run left this checkpoint: continue it with --resume, or delete it to start afresh")
	// ErrCheckpointDiffers refuses to resume a run on other data or settings.
	ErrCheckpointDiffers = errors.New("the checkpoint belongs to another run")
	// ErrCheckpointDamaged refuses a checkpoint that is cut short or changed.
	ErrCheckpointDamaged = errors.New("the checkpoint is damaged")
)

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
