package feature

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/must"
)

func drawn(draw func(*rand.Rand) float64) *Table {
	random := rand.New(rand.NewPCG(1, 2))
	return generate(6000, []string{"v"}, func(int, int) any { return draw(random) })
}

func byteCounts(r *rand.Rand) float64 { return math.Round(math.Exp(8 + 3*r.NormFloat64())) }

func TestOnlyStronglySkewedAmountsGoOnALogarithmicScale(t *testing.T) {
	now := func(share, value float64, usually func(*rand.Rand) float64) func(*rand.Rand) float64 {
		return func(r *rand.Rand) float64 {
			if r.Float64() < share {
				return value
			}
			return usually(r)
		}
	}
	for name, c := range map[string]struct {
		draw func(*rand.Rand) float64
		log  bool
	}{
		"byte counts":   {byteCounts, true},
		"mostly zero":   {now(0.7, 0, byteCounts), true},
		"a few refunds": {now(0.01, -50, byteCounts), true},
		"tiny":          {func(r *rand.Rand) float64 { return math.Pow(10, -20+6*r.Float64()) }, true},
		"waiting times": {(*rand.Rand).ExpFloat64, false},
		"outliers":      {now(0.05, 1e9, func(r *rand.Rand) float64 { return 10 + r.NormFloat64() }), false},
		"bytes":         {func(r *rand.Rand) float64 { return math.Floor(math.Pow(255, r.Float64())) }, false},
		"both signs":    {func(r *rand.Rand) float64 { return r.NormFloat64() / r.NormFloat64() }, false},
	} {
		s := must.Have(Fit(drawn(c.draw), Options{}))
		said := strings.Contains(strings.Join(s.Notes(), ""), "logarithmic") && strings.Contains(s.Describe(0), "logarithmic")
		if got := s.Columns[0].Log > 0; got != c.log || said != c.log {
			t.Errorf("%s: logarithmic is %v, and said to be %v", name, got, said)
		}
	}
}

func TestSettingsOverruleTheLogarithmicScale(t *testing.T) {
	skewed, even := drawn(byteCounts), drawn((*rand.Rand).Float64)
	for _, options := range []Options{{Scale: "standard"}, {Scale: "minmax"}, {Type: []string{"v=linear"}}} {
		if must.Have(Fit(skewed, options)).Columns[0].Log > 0 {
			t.Errorf("%+v gave a logarithmic scale", options)
		}
	}
	s := must.Have(Fit(even, Options{Scale: "minmax", Type: []string{"v=log"}}))
	values := must.Have(s.Transform(even)).Values
	if s.Columns[0].Log == 0 || s.Notes() != nil || slices.Min(values) < -1e-6 || slices.Max(values) > 1+1e-6 {
		t.Errorf("got %+v with the notes %q", s.Columns[0], s.Notes())
	}
}

func TestALogarithmicScaleKeepsSmallAndLargeAmounts(t *testing.T) {
	var s Schema
	if err := json.Unmarshal(must.Have(json.Marshal(must.Have(Fit(drawn(byteCounts), Options{})))), &s); err != nil {
		t.Fatal(err)
	}
	c := &s.Inputs()[0]
	rapid.Check(t, func(t *rapid.T) {
		v := math.Round(math.Pow(10, rapid.Float64Range(-1, 12).Draw(t, "exponent"))) * rapid.SampledFrom([]float64{1, -1}).Draw(t, "sign")
		m := must.Have(s.Transform(must.Have(FromRows([][]float64{{v, 0}, {v, math.NaN()}}))))
		want := (math.Copysign(math.Log1p(math.Abs(v)/c.Log), v) - c.Offset) / c.Scale
		if math.Abs(float64(m.Values[0])-want) > 1e-5 || m.Values[0] != m.Values[2] {
			t.Fatalf("%v became %v, not %v", v, m.Values, want)
		}
		rebuilt := must.Have(s.Inverse(m.Values)).Number(0, 0)
		s.UnscaleRows(m.Values)
		for _, got := range []float64{rebuilt, float64(m.Values[0])} {
			if math.Abs(got-max(v, 0)) > 1e-5*(math.Abs(v)+c.Log) {
				t.Fatalf("%v came back as %v", v, got)
			}
		}
	})
}

func TestOnlyAColumnThatWasNegativeIsRebuiltSo(t *testing.T) {
	for _, scale := range []string{"auto", "minmax", "none", "2"} {
		for _, text := range []string{"a,b / 0,-1 / 3.5,2", "a,b,c / 0,-1,yes / 3.5,2,no", "a / 0 / 3.5"} {
			s := must.Have(Fit(parse(text), Options{Scale: scale}))
			values := slices.Repeat([]float32{-9}, s.Width())
			rebuilt := must.Have(s.Inverse(values))
			s.UnscaleRows(values)
			if rebuilt.Number(0, 0) != 0 || values[0] != 0 || s.Width() > 1 && (rebuilt.Number(0, 1) >= 0 || values[1] >= 0) {
				t.Errorf("%q at the scale %s: got %s and %v", text, scale, row(rebuilt, 0), values)
			}
		}
	}
}
