package optimize

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

const stateVersion uint32 = 1

// Save writes the whole state of the run. Call it between generations.
func (s *Search) Save(w io.Writer) error {
	if slices.ContainsFunc(s.candidates, func(x []float32) bool { return x != nil }) {
		return errors.New("cannot save a search between Ask and Tell")
	}
	for _, value := range append([]any{stateVersion, s.identity()}, s.state()...) {
		if err := binary.Write(w, binary.LittleEndian, value); err != nil {
			return fmt.Errorf("saving the state of %s: %w", s.method, err)
		}
	}
	return nil
}

// Restore continues a saved run in a new Search of the same Method and Problem.
// It reads exactly what Save wrote. After an error, discard the Search.
func (s *Search) Restore(r io.Reader) error {
	var version uint32
	want := s.identity()
	got := make([]byte, len(want))
	if err := s.read(r, &version, got); err != nil {
		return err
	}
	if version != stateVersion {
		return fmt.Errorf("the saved state has format version %d, and this release reads version %d", version, stateVersion)
	}
	if !bytes.Equal(got, want) {
		return fmt.Errorf("the saved state is not that of %s", bytes.TrimSpace(want))
	}
	clear(s.candidates)
	return s.read(r, s.state()...)
}

func (s *Search) read(r io.Reader, values ...any) error {
	for _, value := range values {
		if err := binary.Read(r, binary.LittleEndian, value); err != nil {
			return fmt.Errorf("restoring the state of %s: %w", s.method, err)
		}
	}
	return nil
}

// identity heads a saved state with what decides its layout and random streams.
func (s *Search) identity() []byte {
	p := s.problem
	return fmt.Appendf(nil, "%s with dimension %d, population %d and seed %d\n", s.method, p.Dimension, p.Population, p.Seed)
}

func (s *Search) state() []any {
	return append([]any{&s.generation, &s.bestLoss, s.best}, s.optimizer.State()...)
}
