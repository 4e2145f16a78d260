package format

import (
	"bufio"
	"io"
	"math"
	"os"
)

// A Spool is a temporary file that is written and then read once.
type Spool struct {
	*bufio.Writer
	file *os.File
}

// NewSpool creates an empty one.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "evoae-*")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can be unlinked, even a kill leaves nothing
	return &Spool{bufio.NewWriterSize(file, BufferBytes), file}, nil
}

// Reread returns what was written.
func (s *Spool) Reread() (*bufio.Reader, error) {
	return bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), BufferBytes), s.Flush()
}

// Remove deletes the file. It does nothing on a nil Spool.
func (s *Spool) Remove() {
	if s != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
