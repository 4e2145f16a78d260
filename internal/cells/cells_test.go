package cells

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"
)

func TestFormatAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []float64{1, 10, 0.1, 0.5, 255, 1e-5, 9.9999999e6, 1e7, 1e14, 0.99999999, 1024, 1e13, 120000000.5}
	for range 100_000 {
		v := random.NormFloat64() * math.Pow10(random.IntN(24)-8)
		values = append(values, v, math.Round(v*1000)/1000)
	}
	for _, v := range values {
		if size := math.Abs(v); size >= 1e-5 {
			if got, want := FormatNumber(v), strconv.FormatFloat(v, 'f', -1, 64); got != want {
				t.Fatalf("FormatNumber(%v) = %s, want %s", v, got, want)
			}
		}
		got, shortest := string(AppendFloat32(nil, float32(v))), strconv.FormatFloat(float64(float32(v)), 'f', -1, 32)
		if back, err := strconv.ParseFloat(got, 32); err != nil || float32(back) != float32(v) || len(got) > len(shortest)+2 {
			t.Fatalf("AppendFloat32(%v) = %s, want %s", float32(v), got, shortest)
		}
	}
	if got := string(AppendFloat32(nil, -0.1)); got != "-0.1" {
		t.Errorf("AppendFloat32(-0.1) = %s", got)
	}
}

func BenchmarkAppendFloat32(b *testing.B) {
	random, values, out := rand.New(rand.NewPCG(1, 2)), make([]float32, 1<<16), make([]byte, 0, 64)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	b.Run("cells", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			AppendFloat32(out, values[i&0xffff])
		}
	})
	b.Run("strconv", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			strconv.AppendFloat(out, float64(values[i&0xffff]), 'f', -1, 32)
		}
	})
}

func TestParseNumberRefusesGoOnlySpellings(t *testing.T) {
	for text, want := range map[string]bool{"1e3": true, "-inf": true, "+.5": true, "0x10": false, "1_000": false, "nan": false, "e": false, "info": false} {
		if _, ok := ParseNumber(text); ok != want {
			t.Errorf("ParseNumber(%q) succeeds: %v", text, ok)
		}
	}
}

func TestParseDate(t *testing.T) {
	day := float64(time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC).Unix())
	for text, want := range map[string]float64{
		"2024-01-31": day, "2024/1/31": day, "31.01.2024": day, "31/01/24": day, "31 Jan 2024": day, "31-JAN-24": day,
		"January 31st, 2024": day, "Wed, 31 Jan 2024 01:00:00 GMT": day + 3600, "2024-01-31T02:00:00+02:00": day,
		"2024-01-31 00:00:01.5": day + 1.5, "31/01/2024 1:30 PM": day + 13.5*3600, "2024-01-31 00:00-0130": day + 5400,
	} {
		if got, _ := ParseDate(text); got != want || !IsDate(text) {
			t.Errorf("ParseDate(%q) is off by %v seconds", text, got-want)
		}
	}
	if dayFirst, monthFirst := ParseDate("1/31/2024"); !math.IsNaN(dayFirst) || monthFirst != day {
		t.Errorf("1/31/2024 reads as %v and %v", dayFirst, monthFirst)
	}
	for _, text := range []string{"May", "1.2.3", "10-20", "A/5 21171"} {
		if IsDate(text) {
			t.Errorf("%q passes for a date", text)
		}
	}
}

func TestMatchNamesPrefersExactSpellings(t *testing.T) {
	got := MatchNames([]string{"a", "A", "body_mass", "gone"}, []string{"Body Mass", "A", "a"})
	if want := []int{2, 1, 0, -1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFindColumns(t *testing.T) {
	header := []string{"3", "b", "c, d", "e"}
	for spec, want := range map[string][]int{"3": {0}, "2": {1}, "c, d": {2}, "b,E": {1, 3}, "2-4": {1, 2, 3}, "5": nil, "b,z": nil} {
		if got, unknown := FindColumns(header, spec); !slices.Equal(got, want) || (unknown != "") != (want == nil) {
			t.Errorf("FindColumns(%q) = %v, %q", spec, got, unknown)
		}
	}
}
