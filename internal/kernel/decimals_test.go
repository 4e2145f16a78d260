package kernel_test

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kernel/kerneltest"
)

func TestParseDecimalsReadsJustThePlainNumbersAsStrconvDoes(t *testing.T) {
	plain, leadingZero := regexp.MustCompile(`^-?\d*\.?\d+$`), regexp.MustCompile(`^0\d`)
	field := rapid.OneOf(rapid.StringMatching(`-?[1-9]\d{0,6}(\.\d{1,8})?`), rapid.StringMatching(`-?0?\.\d{1,12}|0`))
	kerneltest.EachFamily(t, func(t *testing.T) {
		hasKernel := strings.HasPrefix(kernel.Family(), "avx")
		rapid.Check(t, func(t *rapid.T) {
			fields := rapid.SliceOfN(field, 1, 40).Draw(t, "fields")
			if rapid.Bool().Draw(t, "spoilt") {
				fields[rapid.IntRange(0, len(fields)-1).Draw(t, "place")] = rapid.StringMatching(`[-0-2.]{0,5}|[-+/:e é\d]{1,4}|\d{14,70}`).Draw(t, "odd")
			}
			signs := rapid.SampledFrom([]string{",.\n", ";,\r", "\t.\n"}).Draw(t, "signs")
			padding := rapid.SampledFrom([]int{0, 30, 80}).Draw(t, "padding")
			text := strings.ReplaceAll(strings.Join(fields, signs[:1]), ".", signs[1:2]) + signs[2:] + strings.Repeat("1"+signs[:1], padding/2)
			room := rapid.IntRange(0, len(fields)+2).Draw(t, "room")
			dst := make([]float64, room+1)
			count, length := kernel.ParseDecimals(dst[:room], text, signs[0], signs[1])

			most := 0
			for most < min(room, len(fields)) && len(fields[most]) <= 15 && plain.MatchString(fields[most]) && !leadingZero.MatchString(fields[most]) {
				most++
			}
			if count > most || count < most && hasKernel && padding == 80 || dst[count] != 0 {
				t.Fatalf("read %d fields of %q as %v, want %d", count, text, dst, most)
			}
			for i, field := range fields[:count] {
				if want, _ := strconv.ParseFloat(field, 64); math.Float64bits(dst[i]) != math.Float64bits(want) {
					t.Fatalf("%s reads as %v", field, dst[i])
				}
				length -= len(field) + 1
			}
			if length != 0 {
				t.Fatalf("the length of %d fields of %q is off by %d", count, text, length)
			}
		})
	})
}
