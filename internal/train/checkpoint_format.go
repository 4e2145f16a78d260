package train

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"slices"
)

// A checkpoint is the magic line, the format version and a row of sections,
// little-endian. Each section ends with the CRC-32 of all bytes before it, so
// that it can be trusted before the next is read. The first is JSON behind its
// length; the others are bare numbers, whose count follows from the settings.
const (
	checkpointMagic   = "evoae checkpoint\n"
	checkpointVersion = 1
	// Vectors pass through in pieces, so that saving needs no second copy of them.
	floatsAtOnce = 16 << 10
)

// A saver is state that writes and reads itself, such as an optimize.Search.
type saver interface {
	Save(io.Writer) error
	Restore(io.Reader) error
}

// writeState writes values, each a saver, a slice of fixed-size numbers or a
// pointer to such a number (int64, not int) or to a struct of them.
func writeState(w io.Writer, values []any) error {
	return eachPiece(values, func(s saver) error { return s.Save(w) }, func(piece any) error {
		return binary.Write(w, binary.LittleEndian, piece)
	})
}

func eachPiece(values []any, own func(saver) error, plain func(any) error) error {
	for _, value := range values {
		var err error
		switch value := value.(type) {
		case saver:
			err = own(value)
		case []float32:
			for piece := range slices.Chunk(value, floatsAtOnce) {
				if err = plain(piece); err != nil {
					break
				}
			}
		default:
			err = plain(value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeCheckpoint(to io.Writer, h *header, results [][]byte, state []any) error {
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	sections := [][]any{{[]byte(checkpointMagic), uint32(checkpointVersion), uint32(len(text)), text}}
	for _, result := range results {
		sections = append(sections, []any{result})
	}
	sum := crc32.NewIEEE()
	w := io.MultiWriter(to, sum)
	for _, section := range append(sections, state) {
		if err := writeState(w, section); err != nil {
			return err
		}
		if err := binary.Write(w, binary.LittleEndian, sum.Sum32()); err != nil {
			return err
		}
	}
	return nil
}

// sectionReader reads a checkpoint's sections in order, and checks each.
type sectionReader struct {
	io.Reader
	sum hash.Hash32
}

func newSectionReader(r io.Reader) *sectionReader {
	sum := crc32.NewIEEE()
	return &sectionReader{io.TeeReader(bufio.NewReader(r), sum), sum}
}

func (s *sectionReader) readHeader(h *header) error {
	var start struct {
		Magic           [len(checkpointMagic)]byte
		Version, Length uint32
	}
	if err := s.read(&start); err != nil {
		return damaged(err)
	}
	if string(start.Magic[:]) != checkpointMagic {
		return damaged(errors.New("it does not begin like a checkpoint"))
	}
	if start.Version > checkpointVersion {
		return fmt.Errorf("the checkpoint has format version %d and this release reads up to %d: resume it with a newer evoae", start.Version, checkpointVersion)
	}
	// The buffer grows with the bytes that arrive, whatever length is claimed.
	var text bytes.Buffer
	if _, err := io.CopyN(&text, s, int64(start.Length)); err != nil {
		return damaged(err)
	}
	if err := s.endSection(); err != nil {
		return err
	}
	return damaged(json.Unmarshal(text.Bytes(), h))
}

// readState overwrites values with the next section. After an error they hold anything.
func (s *sectionReader) readState(values []any) error {
	if err := eachPiece(values, func(own saver) error { return own.Restore(s) }, s.read); err != nil {
		return damaged(err)
	}
	return s.endSection()
}

func (s *sectionReader) read(value any) error { return binary.Read(s, binary.LittleEndian, value) }

func (s *sectionReader) endSection() error {
	want, got := s.sum.Sum32(), uint32(0)
	if err := s.read(&got); err != nil {
		return damaged(err)
	}
	if got != want {
		return damaged(errors.New("its checksum does not match"))
	}
	return nil
}

func damaged(cause error) error {
	switch {
	case cause == nil:
		return nil
	case errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF):
		cause = errors.New("it is cut short")
	}
	return fmt.Errorf("%w (%w): delete it to start afresh", ErrCheckpointDamaged, cause)
}
