// Package format is the contract between package dataset and the package of each
// file format, with what all of those need: input streams, limits and workers.
package format

import (
	"io"

	"github.com/evoae/evoae/internal/cells"
)

// A Format is one kind of file. It leaves out the functions of what it cannot do.
type Format struct {
	// Recognise reports whether an input is of this format. It only peeks.
	Recognise func(*Input) bool
	// Open starts to read an input that Recognise accepted.
	Open func(*Input, Request) (*Source, error)
	// HasParts says that Open heeds Request.Part.
	HasParts bool

	// Extensions are those of the format's files, in lower case.
	Extensions []string
	// NewWriter starts a file that has one of the Extensions.
	NewWriter func(out io.Writer, extension string) Writer
}

// A Source yields the rows of one table.
type Source struct {
	// Table has everything but the rows. Next may add to its Remarks.
	Table cells.Grid
	// Next returns the next rows, and io.EOF after the last.
	Next func() (*cells.Block, error)
	// Rows is their number, if that is known beforehand.
	Rows int
	// Written is the header of a file of lines as it stands there, with "" for a
	// column without a name. A source that sets it has applied Request.Skip and
	// Request.SkipFooter itself.
	Written []string
	// Closers are closed, in this order, when the reading ends.
	Closers []io.Closer
}

// Close releases what the source holds.
func (s *Source) Close() {
	for _, closer := range s.Closers {
		_ = closer.Close() // nothing was written
	}
}

// A Rewriter is an output that may be able to replace its first bytes. Rewrite(nil) tells whether it can.
type Rewriter interface{ Rewrite(start []byte) error }

// A Writer encodes chunks. The first, perhaps without rows, shows the columns.
type Writer interface {
	Write(*Chunk) error
	// Close completes the file. It is called after a failed Write too.
	Close() error
	// Notes says what the format could not hold.
	Notes() []string
}
