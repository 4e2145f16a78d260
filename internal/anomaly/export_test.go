package anomaly

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// Signals returns a row for each part's values, each member's error and each column's term, with a column for each row of the sample.
func Signals(s *Scorer, rows model.Sample) (parts, members, columns kernel.Matrix) {
	parts = measureSample(nil, s, rows)
	members, columns = kernel.NewMatrix(len(s.model.Members), rows.Len()), kernel.NewMatrix(len(s.model.Schema.Inputs()), rows.Len())
	eachBatch(nil, s, rows, func(b *Batch, first int) {
		b.measure()
		for row := range b.copied.Rows {
			kernel.Copy(columns.ColRange(first+row, first+row+1), kernel.View(b.reconstruction.columnTerms(row), columns.Rows, 1))
		}
		for m := range members.Rows {
			for i, residual := range b.reconstruction.residuals(m) {
				weight := s.model.Calibration.Weights[m*b.copied.Width+i%b.copied.Width]
				members.Row(m)[first+i/b.copied.Width] += float32(math.Log1p(float64(weight * residual * residual)))
			}
		}
	})
	return parts.RowRange(0, parts.Rows-1), members, columns
}
