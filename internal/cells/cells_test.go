package cells

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestNumbersAreSpeltAsStrconvDoes(t *testing.T) {
	for word := uint32(0); word < math.MaxUint32-1<<14; word += 12_345 {
		v := math.Float32frombits(word)
		if got, want := AppendFloat32(nil, v), appendFloat(nil, float64(v), 32); string(got) != string(want) {
			t.Fatalf("the float32 %s is spelt %s", want, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		short := float64(rapid.Int64Range(-1e16, 1e16).Draw(t, "digits")) / math.Pow10(rapid.IntRange(0, 20).Draw(t, "places"))
		for _, v := range []float64{short, math.Nextafter(short, 0), float64(float32(short)), math.Round(short*1e4) / 1e4} {
			if got, want := AppendFloat64([]byte("x"), v), appendFloat([]byte("x"), v, 64); string(got) != string(want) {
				t.Fatalf("the float64 %s is spelt %s", want, got)
			}
			if got, want := AppendFloat32(nil, float32(v)), appendFloat(nil, float64(float32(v)), 32); string(got) != string(want) {
				t.Fatalf("the float32 %s is spelt %s", want, got)
			}
		}
	})
}

func TestFormatNumber(t *testing.T) {
	for v, want := range map[float64]string{0: "0", -12: "-12", 0.1: "0.1", 1e-7: "1e-07", 1e15 + 1: "1000000000000001"} {
		if got := FormatNumber(v); got != want {
			t.Errorf("FormatNumber(%v) = %s, want %s", v, got, want)
		}
	}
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

func TestParseClockTakesLongDurations(t *testing.T) {
	for text, want := range map[string]float64{"1:30 pm": 13.5 * 3600, "26:00": 26 * 3600, "617:30:01.5": 617.5*3600 + 1.5, "617.30": 0} {
		if got, ok := ParseClock(text); got != want || ok != (want > 0) {
			t.Errorf("ParseClock(%q) = %v, %v", text, got, ok)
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

func BenchmarkSpelling(b *testing.B) {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, 1<<16)
	for i := range values {
		values[i] = math.Round(random.NormFloat64()*1e7) / 1e5
	}
	for name, spell := range map[string]func([]byte, float64) []byte{
		"float64": AppendFloat64, "float32": func(out []byte, v float64) []byte { return AppendFloat32(out, float32(v/128)) },
	} {
		b.Run(name, func(b *testing.B) {
			var out []byte
			for i := 0; b.Loop(); i++ {
				if i%1024 == 0 {
					out = out[:0]
				}
				out = spell(out, values[i%len(values)])
			}
		})
	}
}
