package evoae_test

import (
	"math"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/must"
)

func TestSimilarMeasuresBetweenCodes(t *testing.T) {
	m, table := classifier(t), sensorTable(t, sensorRows(40, 3))
	codes := must.Get(m.Encode(table))(t)
	distance := func(a, b int) (d float64) {
		for column := range m.CodeSize() {
			d = math.Hypot(d, codes.Number(a, column)-codes.Number(b, column))
		}
		return d
	}
	for row, neighbours := range must.Get(m.Similar(table, evoae.SimilarOptions{K: 100}))(t) {
		if len(neighbours) != 39 {
			t.Fatalf("row %d has %d neighbours, want all 39 others", row, len(neighbours))
		}
		for rank, n := range neighbours {
			if n.Row == row || !near(n.Distance, distance(row, n.Row), 1e-9) || rank > 0 && n.Distance < neighbours[rank-1].Distance {
				t.Fatalf("row %d has the neighbours %v", row, neighbours)
			}
		}
	}
	found := must.Get(m.Similar(table.Slice(7, 8), evoae.SimilarOptions{To: table}))(t)
	if len(found[0]) != evoae.DefaultNeighbours || found[0][0] != (evoae.Neighbour{Row: 7}) {
		t.Errorf("row 7 should find itself first, and found %v", found)
	}
	if found := must.Get(m.Similar(table, evoae.SimilarOptions{To: table.Slice(0, 0)}))(t); len(found) != 40 || found[0] != nil {
		t.Errorf("among no rows it found %v", found)
	}
}
