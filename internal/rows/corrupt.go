package rows

import "github.com/evoae/evoae/internal/kernel"

// Corrupted is [Noisy] with a strength of its own for each row, from none to Strongest.
type Corrupted struct {
	Source
	Strongest float64
	// Clip keeps the values within [0, 1], as a stored image does.
	Clip bool
}

// Gather implements [Source].
func (c Corrupted) Gather(dst *Batch, rows []int, draw Draw) {
	const strengthStream = 2
	c.Source.Gather(dst, rows, draw)
	input, stream := dst.SeparateInput(dst.Target.Cols), draw.Key.With(strengthStream).Stream()
	kernel.Normal(input.Data, draw.Key.With(0))
	for i := range input.Rows {
		kernel.Combine(input.Row(i), float32(c.Strongest*stream.Float64()), input.Row(i), 1, dst.Target.Row(i))
	}
	if c.Clip {
		kernel.Clamp(input.Data, 0, 1)
	}
}
