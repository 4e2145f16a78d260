package onnx_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

func TestRuntimeAgreesOnMadeUpTables(t *testing.T) {
	needPython(t)
	compareWithRuntime(t, slices.Concat(networkTrials(t), numberTrials(t), textTrials(t), trainedTrials(t)))
}

func networkTrials(t *testing.T) (trials []trial) {
	const header = "a,b,c,d,e,class"
	columns := []maker{numbers(0, 1), numbers(50, 9), numbers(-3, 0.2), numbers(0, 4e3), numbers(7, 0), words("p", "q", "r")}
	training := writeCSV(t, 300, header, columns...)
	columns[0], columns[1] = columns[0].sometimes("", "25"), columns[1].sometimes("-100")
	later := writeCSV(t, 200, header, columns...)

	type shape = network.Architecture
	deep := []int{11, 7, 3}
	kinds := map[string][]design{
		"tied stack":  {{Architecture: shape{Hidden: deep, Activation: network.Tanh, Tied: true}}},
		"tied square": {{Architecture: shape{Hidden: []int{5, 5}, Activation: network.Sigmoid, Tied: true}}},
		"bypass":      {{Architecture: shape{Hidden: deep, Activation: network.ReLU, Bypass: true}}},
		"tied bypass": {{Architecture: shape{Hidden: deep, Activation: network.SiLU, Bypass: true, Tied: true}}},
		"one number":  {{Architecture: shape{Hidden: []int{1}}}},
		"sparse":      {{shape{Hidden: []int{40, 30}, Activation: network.SiLU, Tied: true}, 0.8}},
		"all zero":    {{shape{Hidden: []int{2}}, 1}},
		"population":  {plain, {shape{Hidden: deep, Activation: network.Tanh}, 0.7}, {Architecture: shape{Hidden: []int{2}}}},
	}
	kinds["convolutions"] = []design{{Architecture: shape{
		Encoder: []network.Spec{
			{Operation: network.Dense{Units: 65}},
			{Operation: network.Reshape{Shape: network.Shape{Height: 5, Width: 7, Channels: 2}}},
			{Operation: network.Convolution{Filters: 8, Size: 4, Stride: 2}},
			{Operation: network.Convolution{Filters: 8, Size: 3, Stride: 1}, Activation: network.SiLU},
			{Operation: network.Sum{}, From: []string{"encoder.2", "encoder.3"}},
			{Operation: network.Shuffle{Factor: 2, Height: 5, Width: 7}},
		},
		Decoder: []network.Spec{{Operation: network.Reshape{Shape: network.Shape{Height: 2, Width: 9, Channels: 3}}}, {Operation: network.Average{}}, {Operation: network.Dense{Units: 5}}},
	}}}
	// The error lists every activation, so a new one is tested without a word here.
	var a network.Activation
	_, names, _ := strings.Cut(a.UnmarshalText(nil).Error(), "choose from ")
	for name := range strings.SplitSeq(names, ", ") {
		if err := a.UnmarshalText([]byte(name)); err != nil {
			t.Fatal(err)
		}
		kinds[name] = []design{{Architecture: shape{Hidden: []int{4, 3}, Activation: a, CodeActivation: a, OutputActivation: a}}}
	}
	for name, designs := range kinds {
		trials = append(trials, trial{name: name, model: untrained(t, training, feature.Options{Label: "class"}, designs...), Data: later})
	}
	return trials
}

func numberTrials(t *testing.T) (trials []trial) {
	add := func(name string, options feature.Options, trained, later maker) {
		m := untrained(t, writeCSV(t, 300, "a,b", numbers(1, 1), trained), options, plain)
		trials = append(trials, trial{name: name, model: m, Data: writeCSV(t, 200, "a,b", numbers(1, 1), later)})
	}
	for _, scale := range []string{"minmax", "none", "16"} {
		add("scale "+scale, feature.Options{Scale: scale}, numbers(3, 2), numbers(3, 2))
	}
	for name, column := range map[string]maker{
		"far from zero":    numbers(500, 1),
		"late digits":      numbers(1.7e9, 0.01),
		"beyond float32":   numbers(0, 1e60),
		"beneath float32":  numbers(0, 1e-60),
		"skewed":           amounts(4),
		"skewed with gaps": amounts(3).sometimes("", "0"),
		"never negative":   words("0", "0", "0", "1", "2"),
		"gaps":             numbers(5, 1).sometimes("", "NA"),
	} {
		add(name, feature.Options{}, column, column)
	}
	add("negative only later", feature.Options{}, amounts(3), amounts(3).sometimes("-7", "0", "-1e6"))
	marked := numbers(5, 1).sometimes("-200", "-99.9")
	add("markers", feature.Options{Missing: []string{"-200", "-99,9"}}, marked, marked)
	add("markers only later", feature.Options{Missing: []string{"-200", "-99.9"}}, numbers(5, 1), marked)
	return trials
}

func textTrials(t *testing.T) (trials []trial) {
	add := func(name, header string, options feature.Options, rows int, trained, later maker) {
		m := untrained(t, writeCSV(t, rows, header, numbers(1, 1), trained, numbers(9, 2)), options, plain)
		trials = append(trials, trial{name: name, model: m, Data: writeCSV(t, 200, header, numbers(1, 1), later, numbers(9, 2))})
	}
	const header = "a,b,c"
	asCategory := feature.Options{Type: []string{"b=category"}}
	colours := words("red", "dark red", "Grün", "a.b", "(x|y)*", `\d`, "日本")
	add("categories", header, feature.Options{}, 300, colours, colours.sometimes("", "?", "NA", "violet", "axb", "dark"))
	add("spellings", header, feature.Options{}, 300, colours.sometimes("?"), words(" red", "RED  ", "Dark Red", "GRÜN", "Gru\u0308n", " ?", "re d"))
	add("folded spellings", header, feature.Options{}, 300, words("İzmir", "Tokyo 1", "ガス", "µm/s", "ＡＢＣ", "οδος", "7"),
		words("izmir", "İZMİR", "I\u0307zmir", "ızmir", "Ｔｏｋｙｏ\u3000１", "ｶﾞｽ", "μM/S", "abc", "ΟΔΟΣ", "Οδος", "７"))
	for name, column := range map[string]maker{"category": colours, "boolean": words("yes", "no"), "its own category": colours.sometimes("None")} {
		add("None in a "+name, header, feature.Options{}, 300, column, column.sometimes("None"))
		trials[len(trials)-1].ReadCSV = map[string]any{"keep_default_na": false}
	}
	add("twin spellings", header, asCategory, 300, words("mb", "Mb", "MB", "x"), words("mb", "Mb", " MB", "mB", "X"))
	add("numbered categories", header, asCategory, 300, words("0", "3", "10", "-2", "0.5"), words("0", "3", "10", "100", "-2", "2", "0.5", ""))
	add("postal codes", header, asCategory, 300, words("01234", "20500"), words("01234", "20500", "1230"))
	add("one category", header, asCategory, 300, words("only"), words("only", "other"))
	add("booleans", header, feature.Options{}, 300, words("yes", "no"), words("yes", "No", "TRUE", "f", "1", "", "perhaps"))
	add("pandas booleans", header, feature.Options{}, 300, words("true", "false"), words("true", "false"))
	add("marked words", header, feature.Options{Missing: []string{"unknown", "-1"}}, 300,
		colours.sometimes("unknown"), colours.sometimes("Unknown", "-1.0"))
	add("names of outputs", "code,score,input", feature.Options{}, 300, colours, colours)
	add("names like inner ones", "constant/4,größe (cm),Gemm/9", feature.Options{}, 300, colours, colours)

	var many []string
	for i := range 1000 {
		many = append(many, fmt.Sprint("a long name of a product with the number ", i))
	}
	add("many categories", header, asCategory, 2000, words(many...), words(many...))

	add("NA is Namibia", header, feature.Options{NotMissing: []string{"NA"}}, 300, words("NA", "DE"), words("NA", "DE", "na", ""))
	trials[len(trials)-1].ReadCSV = map[string]any{"keep_default_na": false}
	return trials
}

func trainedTrials(t *testing.T) (trials []trial) {
	const header = "a,b,c,d,class"
	columns := []maker{numbers(0, 1), numbers(50, 9).sometimes(""), words("x", "y", "z"), words("yes", "no"), words("p", "q")}
	table, later := must.Have(dataset.Read(writeCSV(t, 300, header, columns...), dataset.Options{})), writeCSV(t, 200, header, columns...)
	for name, config := range map[string]evoae.Config{
		"evolved binary code": {Method: "pso", Code: 3, Activation: "step", Generations: 5},
		"masked stack":        {Method: "vlc-ga", Hidden: []int{5, 3}, Generations: 5},
		"anomaly population":  {Task: "anomaly", Normal: "p", Epochs: 2},
	} {
		config.Label, config.Threads = "class", 1
		trials = append(trials, trial{name: name, model: must.Have(evoae.Train(t.Context(), table, config)), Data: later})
	}

	// Networks that fill gaps are kept only where there is something to learn.
	var x float64
	columns[0] = func(r *rand.Rand) string { x = r.NormFloat64(); return fmt.Sprint(x) }
	columns[1] = maker(func(*rand.Rand) string { return fmt.Sprint(max(x*x, 0.5)) }).sometimes("")
	columns[2] = columns[2].sometimes("")
	filler := must.Have(evoae.Train(t.Context(), must.Have(dataset.Read(writeCSV(t, 300, header, columns...), dataset.Options{})), evoae.Config{Task: "fill", Epochs: 60}))
	trials = append(trials, trial{name: "masked autoencoders", model: filler, Data: writeCSV(t, 200, header, columns...)})
	return trials
}

func TestRuntimeAgreesOnRealTables(t *testing.T) {
	needPython(t)
	if os.Getenv("EVOAE_DATA") == "" {
		t.Skip("EVOAE_DATA names no folder of public tables")
	}
	table := func(name string) string { return filepath.Join(os.Getenv("EVOAE_DATA"), "tables", name) }
	model := func(name, label string) trial {
		return trial{name: name, model: untrained(t, table(name), feature.Options{Label: label}, plain), Data: table(name)}
	}
	// pandas leaves a space before each of adult's categories, and " ?" for a gap.
	adult := model("adult.data", "15")
	names := strings.Fields("x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15")
	adult.Data, adult.ReadCSV = table("adult.test"), map[string]any{"names": names, "skiprows": 1}
	wine := model("winequality-red.csv", "quality")
	wine.ReadCSV = map[string]any{"sep": ";"}
	compareWithRuntime(t, []trial{adult, wine, model("penguins.csv", "species"), model("titanic.csv", "Survived")})
}
