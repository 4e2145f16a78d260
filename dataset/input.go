package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/evoae/evoae/internal/cells"
)

// An input is a stream of bytes, unpacked if it was gzipped.
type input struct {
	*bufio.Reader
	name     string
	file     *os.File        // set if the bytes are those of a plain file
	size     int64           // -1 if unknown
	packed   *bufio.Reader   // set if the bytes are gzipped
	unpacked *countingReader // likewise
	live     bool            // more bytes may be slow to come
}

const inputBuffer = 64 << 10

func newInput(name string, r io.Reader) (*input, error) {
	counter := &countingReader{reader: r}
	in := &input{Reader: bufio.NewReaderSize(counter, inputBuffer), name: name, size: -1, live: true}
	if f, ok := r.(*os.File); ok {
		info, err := f.Stat()
		if at, _ := f.Seek(0, io.SeekCurrent); err == nil && info.Mode().IsRegular() && at == 0 {
			in.file, in.size, in.live = f, info.Size(), false
		}
	}
	if !in.startsWith("\x1f\x8b") {
		return in, nil
	}
	unpacker, err := gzip.NewReader(in.Reader)
	if err != nil {
		return nil, in.fail(err)
	}
	in.packed, in.file, in.size = in.Reader, nil, -1
	in.unpacked = &countingReader{reader: unpacker, packed: counter}
	in.Reader = bufio.NewReaderSize(in.unpacked, inputBuffer)
	return in, nil
}

// startsWith waits for a byte only while those before it match, so that a short
// first line on a pipe does not block.
func (in *input) startsWith(magic string) bool {
	for n := 1; n <= len(magic); n++ {
		if head, _ := in.Peek(n); string(head) != magic[:n] {
			return false
		}
	}
	return true
}

var jsonStart = cells.LazyPattern(`^(\x{feff})?\s*(\[\s*)?\{\s*"|^\s*\[\s*\[`)

// isJSON recognises an object, or a list of objects or lists, in what has arrived.
func (in *input) isJSON() bool {
	head, _ := in.Peek(min(in.Buffered(), 64))
	return jsonStart().Match(head)
}

// drained reports whether another read might have to wait.
func (in *input) drained() bool {
	return in.live && in.Buffered() == 0 && (in.packed == nil || in.packed.Buffered() == 0)
}

// whole returns the input for formats that are read from their end.
func (in *input) whole() (*io.SectionReader, error) {
	if in.file != nil {
		return io.NewSectionReader(in.file, 0, in.size), nil
	}
	data, err := io.ReadAll(io.LimitReader(in, maxHeldBytes+1))
	if err == nil && len(data) > maxHeldBytes {
		err = errHeldBytes
	}
	if err != nil {
		return nil, in.fail(err)
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
}

func (in *input) fail(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("%s is cut short", in.name)
	}
	return fmt.Errorf("%s: %w", in.name, err)
}

// A countingReader counts bytes and, if it unpacks others, holds to the limit on
// that. Its first error sticks, since a bufio.Reader reports one only once.
type countingReader struct {
	reader io.Reader
	count  int64
	packed *countingReader
	err    error
}

func (c *countingReader) Read(p []byte) (n int, _ error) {
	if c.err == nil {
		n, c.err = c.reader.Read(p)
		c.count += int64(n)
	}
	if c.err == nil && c.packed != nil {
		c.err = checkUnpacked(c.packed.count, c.count)
	}
	return n, c.err
}
