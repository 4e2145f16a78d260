package anomaly

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// discriminator scores by a [model.Discriminator].
type discriminator struct {
	*reconstruction
	predictor *network.Predictor
	// logOdds has so many outputs for each row.
	outputs int
	logOdds []float32
}

func (d *discriminator) score(dst []float32) {
	d.predictor.Reconstruct(kernel.Resize(&d.logOdds, len(dst)*d.outputs), d.Units.Data)
	for row := range dst {
		dst[row] = slices.Max(d.places(row))
	}
}

func (d *discriminator) local() bool { return d.outputs > 1 }

func (d *discriminator) places(row int) []float32 { return d.logOdds[row*d.outputs:][:d.outputs] }
