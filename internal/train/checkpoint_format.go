package train

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"

	"github.com/evoae/evoae/internal/snapshot"
)

// A checkpoint is the magic line, the format version and a row of sections,
// little-endian. Each section ends with the CRC-32 of all bytes before it, so
// that it can be trusted before the next is read. The first is JSON behind its
// length; the others are bare numbers, whose count follows from the settings.
const (
	checkpointMagic   = "evoae checkpoint\n"
	checkpointVersion = 1
)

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
		if err := snapshot.Write(w, section...); err != nil {
			return err
		}
		if err := snapshot.Write(w, sum.Sum32()); err != nil {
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
	if err := snapshot.Read(s, &start); err != nil {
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
	if err := snapshot.Read(s, values...); err != nil {
		return damaged(err)
	}
	return s.endSection()
}

func (s *sectionReader) endSection() error {
	want, got := s.sum.Sum32(), uint32(0)
	if err := snapshot.Read(s, &got); err != nil {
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
