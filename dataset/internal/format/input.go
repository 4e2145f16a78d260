package format

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/evoae/evoae/internal/cells"
)

// BufferBytes is the size of a buffer for reading or writing.
const BufferBytes = 64 << 10

// An Input is a stream of bytes, unpacked if it was gzipped.
type Input struct {
	*bufio.Reader
	Name string
	Size int64 // -1 if unknown
	Live bool  // more bytes may be slow to come

	file    *os.File        // set if the bytes are those of a plain file
	packed  *bufio.Reader   // set if they are gzipped
	counter *countingReader // of the bytes once unpacked
	zipSize int64
	archive *zip.Reader
	failure error // of reading the archive
}

// NewInput starts to read r.
func NewInput(name string, r io.Reader) (*Input, error) {
	counter := &countingReader{reader: r}
	in := &Input{Reader: bufio.NewReaderSize(counter, BufferBytes), Name: name, Size: -1, Live: true, counter: counter}
	if f, ok := r.(*os.File); ok {
		info, err := f.Stat()
		if at, _ := f.Seek(0, io.SeekCurrent); err == nil && info.Mode().IsRegular() && at == 0 {
			in.file, in.Size, in.Live = f, info.Size(), false
		}
	}
	if !in.StartsWith("\x1f\x8b") {
		return in, nil
	}
	unpacker, err := gzip.NewReader(in.Reader)
	if err != nil {
		return nil, in.Fail(err)
	}
	in.packed, in.file, in.Size = in.Reader, nil, -1
	in.counter = &countingReader{reader: unpacker, packed: &counter.count}
	in.Reader = bufio.NewReaderSize(in.counter, BufferBytes)
	return in, nil
}

// StartsWith waits for a byte only while those before it match, so that a short
// first line on a pipe does not block.
func (in *Input) StartsWith(magic string) bool {
	for n := 1; n <= len(magic); n++ {
		if head, _ := in.Peek(n); string(head) != magic[:n] {
			return false
		}
	}
	return true
}

// Drained reports whether another read might have to wait.
func (in *Input) Drained() bool {
	return in.Live && in.Buffered() == 0 && (in.packed == nil || in.packed.Buffered() == 0)
}

// AllowAnyRatio lifts the limit on unpacking, for a reader that bounds its memory otherwise.
func (in *Input) AllowAnyRatio() { in.counter.packed = nil }

// Rest returns the bytes not yet read, for a format that reads them in any order.
// Unless they are those of a plain file, it holds them in memory.
func (in *Input) Rest() (*io.SectionReader, error) {
	if in.file != nil {
		read := in.counter.count - int64(in.Buffered())
		return io.NewSectionReader(in.file, read, in.Size-read), nil
	}
	var data bytes.Buffer // it grows only as bytes really arrive
	for step := int64(BufferBytes); data.Len() <= maxHeldBytes; step = min(2*step, maxHeldBytes/8) {
		if err := CheckMemory(in.Name, 3*(int64(data.Len())+step)); err != nil {
			return nil, err
		}
		if _, err := io.CopyN(&data, in, step); errors.Is(err, io.EOF) {
			return io.NewSectionReader(bytes.NewReader(data.Bytes()), 0, int64(data.Len())), nil
		} else if err != nil {
			return nil, in.Fail(err)
		}
	}
	return nil, in.Fail(errHeldBytes)
}

// IsZip reports whether the input is a zip archive.
func (in *Input) IsZip() bool {
	return in.archive != nil || in.failure != nil || in.StartsWith("PK\x03\x04")
}

// Zip returns the archive that the input is.
func (in *Input) Zip() (*zip.Reader, error) {
	if in.archive != nil || in.failure != nil {
		return in.archive, in.failure
	}
	var file *io.SectionReader
	if file, in.failure = in.Rest(); in.failure != nil {
		return nil, in.failure
	}
	var err error
	in.zipSize = file.Size()
	if in.archive, err = zip.NewReader(file, in.zipSize); err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no member is written to disk
		in.failure = fmt.Errorf("%s is cut short or damaged: %w", in.Name, err)
	}
	return in.archive, in.failure
}

// Member starts to read one file of the archive that the input is, under the given name.
func (in *Input) Member(file *zip.File, name string) (*Input, error) {
	name = in.Name + ":" + strings.Trim(cells.Quote(name), `"`)
	r, err := file.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	member, err := NewInput(name, r)
	if err != nil {
		return nil, err
	}
	if member.Live, member.counter.packed = false, &in.zipSize; member.packed == nil {
		member.Size = int64(min(file.UncompressedSize64, 1<<62))
	}
	return member, nil
}

// Fail names the input in an error of reading it.
func (in *Input) Fail(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("%s is cut short", in.Name)
	}
	return fmt.Errorf("%s: %w", in.Name, err)
}

// Unknown returns the error for an input of no known format.
func (in *Input) Unknown() error {
	return fmt.Errorf("%s is not text, nor Parquet, xlsx, npy, IDX, PNG or JPEG (for UTF-16 without a byte-order mark, pass `encoding=utf-16`)", in.Name)
}

// A countingReader counts bytes and, if it unpacks others, holds to the limit on
// that. Its first error sticks, since a bufio.Reader reports one only once.
type countingReader struct {
	reader io.Reader
	count  int64
	packed *int64
	err    error
}

func (c *countingReader) Read(p []byte) (n int, _ error) {
	if c.err == nil {
		n, c.err = c.reader.Read(p)
		c.count += int64(n)
	}
	if c.err == nil && c.packed != nil {
		c.err = CheckUnpacked(*c.packed, c.count)
	}
	return n, c.err
}
