package evoae_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

// A model that fits closely has tiny usual errors, beside which a slight one stands out.
func TestNoTrivialDifferenceIsAReason(t *testing.T) {
	rows := func(n int, seed uint64) *feature.Table {
		random := rand.New(rand.NewPCG(seed, 0))
		var values []float64
		for range n {
			size, count := random.Float64(), math.Floor(random.ExpFloat64()/2)
			values = append(values, 100*size, 100*size*size, count, 2*count+math.Round(size))
		}
		return must.Get(feature.FromMatrix(values, 4, "length", "area", "children", "seats"))(t)
	}
	m := must.Get(evoae.Train(t.Context(), rows(600, 1), evoae.Config{Method: "adam", Hidden: []int{16, 2}, Epochs: 150}))(t)
	reasons := 0
	for _, s := range must.Get(m.Score(rows(3000, 2), evoae.ScoreOptions{Explain: 3}))(t) {
		for _, r := range s.Reasons {
			reasons++
			apart := math.Abs(must.Get(strconv.ParseFloat(r.Seen, 64))(t) - must.Get(strconv.ParseFloat(r.Expected, 64))(t))
			counts := r.Column == "children" || r.Column == "seats"
			if counts && (apart < 1 || strings.Contains(r.Expected, ".")) || !counts && apart < 2.8 {
				t.Fatalf("%+v", s)
			}
		}
	}
	if reasons == 0 {
		t.Error("no row has a reason")
	}
}

func TestAReasonPlacesItsPixel(t *testing.T) {
	shape := feature.Image{Height: 2, Width: 4, Channels: 3, Max: 255}
	pixels := make([]float32, 50*24)
	for i := range pixels {
		pixels[i] = float32(i / 24)
	}
	table, odd := must.Get(feature.FromImages(pixels, shape))(t), slices.Clone(pixels[:24])
	odd[(1*4+2)*3+1] = 255
	for task, want := range map[string]string{"compress": "x20 (row 2, column 3, green) is 255, expected ", "anomaly": "unusual pixels around row 2, column 3"} {
		m := must.Get(evoae.Train(t.Context(), table, evoae.Config{Task: task, Generations: 2}))(t)
		s := must.Get(m.Score(must.Get(feature.FromImages(odd, shape))(t), evoae.ScoreOptions{Explain: 1}))(t)[0]
		if !strings.HasPrefix(s.Explanation(), want) {
			t.Errorf("got %q, want %q", s.Explanation(), want)
		}
	}
}
