package driver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/evoae/evoae/internal/snapshot"
)

// A checkpoint is the magic line, the format version and a row of sections,
// little-endian. Each section ends with the CRC-32 of all bytes before it, so
// that it can be trusted before the next is read. The first is JSON behind its
// length. The others are bare numbers, whose names and shapes the first lists:
// one for the result of each finished phase, and one for the current phase's state.
const (
	checkpointMagic   = "evoae checkpoint\n"
	checkpointVersion = 2
)

// header is the first section of a checkpoint.
type header struct {
	Identity
	// Origin is the format version of the release that began the run.
	Origin   int                `json:"origin"`
	Kernels  string             `json:"kernels"`
	Elapsed  time.Duration      `json:"elapsed"`
	Tally    Tally              `json:"tally"`
	Sections [][]snapshot.Entry `json:"sections"`
}

// A result is that of a finished phase, as it was when that ended.
type result struct {
	entries []snapshot.Entry
	bytes   []byte
}

func writeCheckpoint(to io.Writer, h header, results []result, state snapshot.State) error {
	for _, r := range results {
		h.Sections = append(h.Sections, r.entries)
	}
	h.Sections = append(h.Sections, state.Entries())
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	sections := [][]any{{[]byte(checkpointMagic), uint32(checkpointVersion), uint32(len(text)), text}}
	for _, r := range results {
		sections = append(sections, []any{r.bytes})
	}
	sum := crc32.NewIEEE()
	w := io.MultiWriter(to, sum)
	for _, section := range append(sections, state.Values()) {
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
	sum     hash.Hash32
	version uint32
	// left describes the sections that are still to be read.
	left [][]snapshot.Entry
}

func newSectionReader(r io.Reader) *sectionReader {
	sum := crc32.NewIEEE()
	return &sectionReader{Reader: io.TeeReader(bufio.NewReader(r), sum), sum: sum}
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
	err := json.Unmarshal(text.Bytes(), h)
	s.version, s.left, h.Origin = start.Version, h.Sections, max(h.Origin, 1)
	return damaged(err)
}

// readState overwrites state with the next section. After an error it holds anything.
func (s *sectionReader) readState(state snapshot.State) error {
	if s.version == 1 {
		s.left = [][]snapshot.Entry{version1Entries(state)}
	}
	if len(s.left) == 0 {
		return damaged(io.EOF)
	}
	values, err := state.Match(s.left[0])
	if s.left = s.left[1:]; err != nil {
		return fmt.Errorf("%w: %w", ErrDiffers, err)
	}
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
	return fmt.Errorf("%w (%w): delete it to start afresh", ErrDamaged, cause)
}

// version1Fields holds the last part of each name that version 1 stored.
var version1Fields = strings.Fields(`parameters best score loss improved first-moment second-moment
	curvature round connections basis shares correction search leader`)

// version1Entries names a section of version 1, which had the same order but no list of its contents.
func version1Entries(state snapshot.State) (entries []snapshot.Entry) {
	for _, entry := range state.Entries() {
		name := entry.Name[strings.LastIndex(entry.Name, ".")+1:]
		if slices.Contains(version1Fields, name) {
			entries = append(entries, entry)
		}
		if name == "improved" {
			entries = append(entries, snapshot.Entry{Name: "crossovers", Type: "int64", Bytes: 8})
		}
	}
	return entries
}
