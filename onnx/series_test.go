package onnx_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/internal/must"
)

// byRow makes each cell from its row's number.
func byRow(cell func(row float64, r *rand.Rand) any) maker {
	row := -1.0
	return func(r *rand.Rand) string { row++; return fmt.Sprint(cell(row, r)) }
}

func TestRuntimeAgreesOnSeries(t *testing.T) {
	needPython(t)
	wave := func() maker {
		return byRow(func(row float64, r *rand.Rand) any { return math.Sin(row*math.Pi/24) + 0.2*r.NormFloat64() })
	}
	ramp := func() maker { return byRow(func(row float64, r *rand.Rand) any { return row/50 + r.NormFloat64() }) }
	clock := func(from float64) maker {
		return byRow(func(row float64, _ *rand.Rand) any { return int(from + 1800*row) })
	}
	outage := byRow(func(row float64, r *rand.Rand) any {
		if row > 100 && row < 120 {
			return ""
		}
		return r.NormFloat64()
	})
	var trials []trial
	add := func(name, group, training, later string) {
		table := must.Have(dataset.Read(training, dataset.Options{}))
		trials = append(trials, trial{name: name, model: must.Have(evoae.Train(t.Context(), table, evoae.Config{Task: "series", Group: group})), Data: later})
	}
	add("beats", "", writeCSV(t, 900, "a,b", wave(), wave()), writeCSV(t, 300, "a,b", wave().sometimes("0"), wave()))
	add("rhythm, drift, gaps and words", "",
		writeCSV(t, 900, "time,a,b,c,mode", clock(1.7e9), wave().sometimes(""), ramp(), numbers(0, 1), words("on", "off", "idle")),
		writeCSV(t, 300, "time,a,b,c,mode", clock(1.8e9), wave().sometimes(""), ramp().sometimes(""), outage, words("on", "off", "idle").sometimes("new", "")))
	machines := byRow(func(row float64, r *rand.Rand) any {
		return fmt.Sprint("m", int(row)%3, ",", 10*math.Mod(row, 3)+r.NormFloat64())
	})
	training := writeCSV(t, 900, "machine,a,b", machines, numbers(0, 1))
	add("a known group", "machine", training, writeCSV(t, 200, "machine,a,b", words("m1"), numbers(12, 1), numbers(0, 1)))
	add("a new group", "machine", training, writeCSV(t, 200, "machine,a,b", words("m7"), numbers(20, 1), numbers(0, 1)))
	compareWithRuntime(t, trials)
}
