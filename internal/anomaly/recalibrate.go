package anomaly

import (
	"slices"

	"github.com/evoae/evoae/internal/model"
)

// Normals gathers what a new threshold needs to know of normal rows.
type Normals struct {
	Scores []float32
	// missing lists, in order, the inputs that had a gap, and unseen says that one had a new category.
	missing []int
	unseen  bool
}

// Add takes in the rows of a batch.
func (n *Normals) Add(b *Batch) {
	other := Normals{Scores: b.Scores}
	for _, gap := range b.view.rows.Gaps {
		if other.unseen = other.unseen || gap.Unseen; !gap.Unseen {
			other.missing = append(other.missing, int(gap.Input))
		}
	}
	n.Merge(&other)
}

// Merge takes in the rows of other.
func (n *Normals) Merge(other *Normals) {
	n.Scores, n.unseen = append(n.Scores, other.Scores...), n.unseen || other.unseen
	n.missing = slices.Compact(slices.Sorted(slices.Values(append(n.missing, other.missing...))))
}

// Recalibrate returns a copy of m that flags rows at another rate. If there are
// any normal rows, its tail comes from their scores, which stay as they are.
func Recalibrate(m *model.Model, normals Normals, rate float64) *model.Model {
	changed, c := *m, *m.Calibration
	changed.Calibration, c.FalseAlarmRate = &c, rate
	if normals.Scores != nil && model.Find[*model.Series](m) != nil {
		SetSeriesTail(&c, slices.Clone(normals.Scores), model.Validation)
	} else if normals.Scores != nil {
		SetTail(&c, slices.Clone(normals.Scores), model.Validation)
	}
	priceNovelty(&changed, normals)
	return &changed
}
