package train

import (
	"context"
	"io"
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
