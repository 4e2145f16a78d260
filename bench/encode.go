package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
)

func (b *bench) encodeJob() *cobra.Command {
	return b.job(&cobra.Command{
		Use:     "encode DATA MODEL...",
		Short:   "Models of the same columns, such as a dense and a sparse one, encoding on one thread",
		Example: "  bench encode mnist:test dense.evoae sparse.evoae",
		Args:    cobra.MinimumNArgs(2),
	}, func(args []string) error {
		// Single rows differ from call to call, as they do in a service.
		const rows = 1024
		runners := map[int][]runner{}
		for _, path := range args[1:] {
			m, err := evoae.Load(path)
			if err != nil {
				return err
			}
			values, err := rawRows(m.Schema(), args[0], rows)
			if err != nil {
				return err
			}
			for _, perCall := range []int{1, rows} {
				runners[perCall] = append(runners[perCall], encodeRunner(filepath.Base(path), m, values, perCall))
			}
		}
		return errors.Join(
			b.race("Time a row, one row a call", 0, runners[1]...),
			b.race(fmt.Sprintf("Time a row, %d rows a call", rows), 0, runners[rows]...))
	})
}

func encodeRunner(name string, m *evoae.Model, values []float32, perCall int) runner {
	width, codes := m.Schema().Width(), make([]float32, perCall*m.CodeSize())
	return runner{name: name, run: func() (l lap, err error) {
		l.seconds = fastest(5, 1, func() {
			for rest := values; len(rest) > 0 && err == nil; rest = rest[perCall*width:] {
				err = m.EncodeRows(codes, rest[:perCall*width])
			}
		}) / float64(len(values)/width)
		return l, err
	}}
}
