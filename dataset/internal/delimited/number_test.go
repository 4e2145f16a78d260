package delimited

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/evoae/evoae/internal/must"
)

func TestQuickNumberRoundsAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"9007199254740993.0", "0.5000000000000000555", "4503599627370496.5", "4503599627370497.5", "0.000000000000000000001", "1e22"}
	for i := range 100_000 {
		v := random.NormFloat64() * math.Pow10(random.IntN(16)-8)
		texts = append(texts, strconv.FormatFloat(v, "efg"[i%3], random.IntN(22)-1, 64))
	}
	taken := 0
	for _, text := range texts {
		if got, end := quickNumber(text+"\n", 0, '.'); end >= 0 {
			if taken++; end != len(text) || got != must.Have(strconv.ParseFloat(text, 64)) {
				t.Fatalf("%s reads as %v up to %d", text, got, end)
			}
		}
	}
	if taken < len(texts)*2/3 {
		t.Errorf("only %d of %d numbers took the quick path", taken, len(texts))
	}
}
