package optimize

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/evoae/evoae/internal/snapshot"
)

const stateVersion uint32 = 1

// Save writes the whole state of the run. Call it between generations.
func (s *Search) Save(w io.Writer) error {
	if slices.ContainsFunc(s.candidates, func(x []float32) bool { return x != nil }) {
		return errors.New("cannot save a search between Ask and Tell")
	}
	sum := crc32.NewIEEE()
	err := snapshot.Write(io.MultiWriter(w, sum), append([]any{stateVersion, s.identity()}, s.state()...)...)
	if err == nil {
		err = snapshot.Write(w, sum.Sum32())
	}
	if err != nil {
		return fmt.Errorf("saving the state of %s: %w", s.method, err)
	}
	return nil
}

// Restore continues a saved run in a new Search of the same Method and Problem.
// It reads exactly what Save wrote. After an error, discard the Search.
func (s *Search) Restore(r io.Reader) error {
	clear(s.candidates)
	if err := s.restore(r); err != nil {
		return fmt.Errorf("restoring the state of %s: %w", s.method, err)
	}
	return nil
}

func (s *Search) restore(r io.Reader) error {
	var version, savedSum uint32
	sum, want := crc32.NewIEEE(), s.identity()
	summed, got := io.TeeReader(r, sum), make([]byte, len(want))
	if err := snapshot.Read(summed, &version, got); err != nil {
		return err
	}
	if version != stateVersion {
		return fmt.Errorf("it has format version %d, and this release reads version %d", version, stateVersion)
	}
	if !bytes.Equal(got, want) {
		return fmt.Errorf("it is not that of %s", bytes.TrimSpace(want))
	}
	if err := cmp.Or(snapshot.Read(summed, s.state()...), snapshot.Read(r, &savedSum)); err != nil {
		return err
	}
	if savedSum != sum.Sum32() {
		return errors.New("it is damaged")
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
