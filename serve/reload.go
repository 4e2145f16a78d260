package serve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/evoae/evoae"
)

// reloadInterval is how often Serve looks at the model's file.
const reloadInterval = 500 * time.Millisecond

type modelFile struct {
	sync.Mutex
	path string
	seen os.FileInfo // as it was just before it was last read
}

// Load returns a handler for the model file at path, which [Handler.Reload] follows.
func Load(path string, options Options) (*Handler, error) {
	info, _ := os.Stat(path) // loading reports the error
	model, err := evoae.Load(path)
	if err != nil {
		return nil, err
	}
	h, err := New(model, options)
	if err == nil {
		h.file = &modelFile{path: path, seen: info}
	}
	return h, err
}

// Reload takes up the model file of [Load] if it has changed since the last attempt.
// The old model stays while the file is missing, and after an error.
func (h *Handler) Reload() (changed bool, _ error) {
	f := h.file
	if f == nil {
		return false, errors.New("the model did not come from a file")
	}
	f.Lock()
	defer f.Unlock()
	info, _ := os.Stat(f.path)
	if info == nil || !info.Mode().IsRegular() || isUnchanged(f.seen, info) {
		return false, nil
	}
	f.seen = info
	model, err := evoae.Load(f.path)
	if err == nil {
		err = h.SetModel(model)
	}
	if err != nil {
		h.metrics.reloads.WithLabelValues("failure").Inc()
		return false, err
	}
	h.metrics.reloads.WithLabelValues("success").Inc()
	return true, nil
}

func isUnchanged(old, now os.FileInfo) bool {
	return os.SameFile(old, now) && old.Size() == now.Size() && old.ModTime().Equal(now.ModTime()) && old.Mode() == now.Mode()
}

func (h *Handler) reloadUntilDone(ctx context.Context) {
	for tick := time.Tick(reloadInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if changed, err := h.Reload(); err != nil {
			h.options.Log(fmt.Sprintf("the old model stays in use: %v", err))
		} else if changed {
			h.options.Log("reloaded " + h.file.path)
		}
	}
}
