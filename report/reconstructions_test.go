package report

import (
	"math"
	"strconv"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/must"
)

func TestRowsWithGapsAreShownAsReconstructGivesThem(t *testing.T) {
	table := sampleTable(t)
	m, withGap := trained(t, table, evoae.Config{Code: 2, Ignore: []string{"class"}}), table.Select([]int{7})
	r, _ := modelPage(t, m, withGap)
	rebuilt, gaps := must.Get(m.Reconstruct(withGap))(t), 0
	for i, row := range r.exampleTable().Rows {
		if row[1] == "–" {
			gaps++
		}
		if shown, err := strconv.ParseFloat(row[2], 64); err == nil && math.Abs(shown-rebuilt.Number(0, i)) > 0.01*m.Schema().Inputs()[i].Scale {
			t.Errorf("the page shows %q, and Reconstruct gives %s", row, rebuilt.Text(0, i))
		}
	}
	if want := must.Get(m.Evaluate(withGap, evoae.EvalOptions{}))(t).MSE; gaps == 0 || math.Abs(r.errors.mean()-want) > 1e-5*want {
		t.Errorf("with %d gaps the page's error is %v, and Evaluate's %v", gaps, r.errors.mean(), want)
	}
}
