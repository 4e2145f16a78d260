package auto

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/rows"
)

// repeatFarRows draws far-out rows more often, at less weight.
//
// In many tables a few of them hold most of the squared error. Met once in an
// epoch, each gives a jolt that Adam scales away, and is never learnt. Drawn n
// times at 1/n of its weight, it leaves the loss the same and is learnt like any
// row. In validation the same weight keeps one from deciding which state is best.
func repeatFarRows(pool *parallel.Pool, s minibatch.Split, components *pca.PCA) minibatch.Split {
	if !(components.TotalVariance > 0) {
		return s
	}
	weighted := weigh(pool, s.Source, components)
	s.Source, s.Trained = weighted, slices.Clip(s.Trained)
	for _, row := range s.Trained {
		for range int(math.Round(1/float64(weighted.Weights[row]))) - 1 {
			s.Trained = append(s.Trained, row)
		}
	}
	if s.Validation != nil {
		s.Validation = weigh(pool, s.Validation, components)
	}
	return s
}

// weigh gives each row one over its repeats. Together those add at most a
// quarter to the rows that the components were fitted on.
func weigh(pool *parallel.Pool, source rows.Source, components *pca.PCA) rows.Weighted {
	const usual, most = 4, 1 << 20 // times the mean squared distance from the centre
	weights := make([]float32, source.Len())
	rows.EachBlock(pool, source, func(_ int, b *rows.Batch, first int) {
		for i := range b.Target.Rows {
			offset := b.Target.Row(i)
			kernel.Axpy(offset, -1, components.Mean)
			weights[first+i] = 1 / float32(1+int(min(kernel.Dot(offset, offset)/components.TotalVariance/usual, most)))
		}
	})
	return rows.Weighted{Source: source, Weights: weights}
}
