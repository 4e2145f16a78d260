package model

import (
	"errors"
	"io"

	"github.com/evoae/evoae/internal/atomicfile"
)

// FileKind tells model files from others by their header. A damaged or newer model is one too.
var FileKind = atomicfile.Kind{Name: "an evoae model", Matches: func(content io.Reader) bool {
	head, err := readHeader(content)
	if err == nil {
		_, _, err = parseHeader(head[lengthBytes:])
	}
	return err == nil || errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer)
}}
