package evoae_test

import (
	"bytes"
	"cmp"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

// ripples returns grey images of waves that run across or down, and which way each runs.
func ripples(count, height, width int, seed uint64) (pixels []uint8, labels []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range count {
		phase, pitch := 7*random.Float64(), 0.4+0.2*random.Float64()
		for at := range height * width {
			along := []int{at % width, at / width}[i%2]
			pixels = append(pixels, uint8(128+70*math.Sin(phase+pitch*float64(along))+3*random.NormFloat64()))
		}
		labels = append(labels, []string{"across", "down"}[i%2])
	}
	return pixels, labels
}

func imageTable(t testing.TB, pixels []uint8, height, width int) *feature.Table {
	return must.Get(feature.FromImages(pixels, feature.Image{Height: height, Width: width, Max: 255}))(t)
}

func rippleTable(count, height, width int) func(testing.TB) *feature.Table {
	return func(t testing.TB) *feature.Table {
		pixels, _ := ripples(count, height, width, 1)
		return imageTable(t, pixels, height, width)
	}
}

func valuesOf(t *feature.Table) (values []float64) {
	for row := range t.Len() {
		for column := range t.Image().Size() {
			values = append(values, t.Number(row, column))
		}
	}
	return values
}

func distance[T uint8 | float64](got []T, want []uint8) (rms float64) {
	for i := range want {
		rms += math.Pow(float64(got[i])-float64(want[i]), 2) / float64(len(want))
	}
	return math.Sqrt(rms)
}

func isConvolutional(m *evoae.Model) bool { return m.Describe().Layers[0].Operation == "convolution" }

func fileOf(t *testing.T, m *evoae.Model) []byte {
	var file bytes.Buffer
	must.Get(m.WriteTo(&file))(t)
	return file.Bytes()
}

func TestConvolutionsLearnImagesOfOddSizes(t *testing.T) {
	table, config := rippleTable(40, 17, 22)(t), evoae.Config{Network: "conv", Code: 75, Generations: 60, Threads: 1, Set: map[string]float64{"batch": 8}}
	file := fileOf(t, must.Get(evoae.Train(t.Context(), table, config))(t))
	if config.Threads = 3; !bytes.Equal(file, fileOf(t, must.Get(evoae.Train(t.Context(), table, config))(t))) {
		t.Error("threads changed the model")
	}
	m := must.Get(evoae.Read(bytes.NewReader(file)))(t)
	fresh, _ := ripples(6, 17, 22, 2)
	rebuilt := must.Get(m.Decode(must.Get(m.Encode(imageTable(t, fresh, 17, 22)))(t)))(t)
	if rms := distance(valuesOf(rebuilt), fresh); !isConvolutional(m) || m.CodeSize() != 75 || rms > 15 {
		t.Errorf("a code of %d values rebuilds waves of 50 levels with an error of %.1f", m.CodeSize(), rms)
	}
}

func TestEveryKindOfMethodImprovesAConvolutionalNetwork(t *testing.T) {
	table := rippleTable(8, 16, 16)(t)
	for _, method := range []string{"adam", "vlc-ga", "ga-bp", "sgd", "open-es", "pso"} {
		loss := func(generations int) float64 {
			m := must.Get(evoae.Train(t.Context(), table, evoae.Config{Method: method, Network: "conv", Generations: generations}))(t)
			if !isConvolutional(m) {
				t.Errorf("%s trained a dense network", method)
			}
			return m.Describe().Training.BestLoss
		}
		if first, later := loss(1), loss(15); !(later < first) {
			t.Errorf("%s went from %g to %g", method, first, later)
		}
	}
}

func TestAutoTakesConvolutionsWhereTheySuit(t *testing.T) {
	pixels, _ := ripples(40, 16, 16, 1)
	framed := slices.Clone(pixels)
	for i := range framed {
		if i%16 < 3 {
			framed[i] = 0
		}
	}
	for name, c := range map[string]struct {
		table  *feature.Table
		config evoae.Config
		want   bool
	}{
		"a texture":      {imageTable(t, pixels, 16, 16), evoae.Config{}, true},
		"a plain ground": {imageTable(t, framed, 16, 16), evoae.Config{}, false},
		"tiny images":    {imageTable(t, pixels, 8, 8), evoae.Config{}, false},
		"a short code":   {imageTable(t, pixels, 16, 16), evoae.Config{Code: 10}, false},
		"given widths":   {imageTable(t, pixels, 16, 16), evoae.Config{Hidden: []int{80}}, false},
		"asked for none": {imageTable(t, pixels, 16, 16), evoae.Config{Network: "dense"}, false},
		"asked for them": {imageTable(t, framed, 16, 16), evoae.Config{Network: "conv", Code: 3}, true},
	} {
		c.config.Generations = 1
		notes := must.Get(evoae.Train(t.Context(), c.table, c.config))(t).Describe().Training.Notes
		if got := strings.Contains(strings.Join(notes, "\n"), "convolutions"); got != c.want {
			t.Errorf("%s: %q", name, notes)
		}
	}
}

func TestSettingsThatContradictImagesAreRefused(t *testing.T) {
	images, rows := rippleTable(8, 16, 16)(t), sensorTable(t, sensorRows(50, 1))
	labelled := must.Get(images.WithLabels(slices.Repeat([]string{"ok", "ok", "ok", "bad"}, 2)))(t)
	for want, c := range map[string]struct {
		table  *feature.Table
		config evoae.Config
	}{
		"anomalous: only dense":      {labelled, evoae.Config{Network: "conv", Task: "anomaly", Anomalous: "bad"}},
		"population: ":               {images, evoae.Config{Network: "conv", Task: "anomaly", Population: 2}},
		"network: conv needs images": {rows, evoae.Config{Network: "conv"}},
		"task: denoise needs images": {rows, evoae.Config{Task: "denoise"}},
		"hidden: describes a dense":  {images, evoae.Config{Network: "conv", Hidden: []int{4}}},
		"activation: step needs":     {images, evoae.Config{Network: "conv", Activation: "step", Method: "pso"}},
		"network: does not apply":    {images, evoae.Config{Network: "conv", Method: "node-es"}},
		"network: the model of":      {images, evoae.Config{Network: "dense", From: denoiser(t)}},
	} {
		if _, err := evoae.Train(t.Context(), c.table, c.config); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFinetuningGivesImagesAConvolutionalClassifier(t *testing.T) {
	pixels, labels := ripples(40, 16, 16, 1)
	config := evoae.Config{Code: 4, Finetune: true, Generations: 5, Set: map[string]float64{"head": 32, "head-steps": 40, "finetune-epochs": 1}}
	trained := must.Get(evoae.Train(t.Context(), must.Get(imageTable(t, pixels, 16, 16).WithLabels(labels))(t), config))(t)
	m := must.Get(evoae.Read(bytes.NewReader(fileOf(t, trained))))(t)
	pixels, labels = ripples(20, 16, 16, 2)
	e := must.Get(m.Evaluate(must.Get(imageTable(t, pixels, 16, 16).WithLabels(labels))(t), evoae.EvalOptions{}))(t)
	if e.Accuracy < 1 || !slices.ContainsFunc(m.Describe().Layers, func(l evoae.Layer) bool { return l.Operation == "average" }) {
		t.Errorf("accuracy %v with %v", e.Accuracy, m.Describe().Layers)
	}
}

func TestPhotoClassifierTreatsMirrorImagesAlike(t *testing.T) {
	pixels, labels := ripples(40, 16, 16, 1)
	config := evoae.Config{Code: 4, Finetune: true, Generations: 1, Set: map[string]float64{"head": 16, "head-steps": 3, "finetune-epochs": 1}}
	m := must.Get(evoae.Train(t.Context(), must.Get(imageTable(t, pixels, 16, 16).WithLabels(labels))(t), config))(t)
	rows, probabilities := make([]float32, 3*256), make([]float32, 3*2)
	for i, v := range pixels[:256] {
		rows[i], rows[256+i/16*16+15-i%16] = float32(v), float32(v)
	}
	if err := m.PredictRows(probabilities, rows); err != nil || !near(float64(probabilities[0]), float64(probabilities[2]), 1e-6) || probabilities[0] == probabilities[4] {
		t.Errorf("an image, its mirror image and a blank one get %v, %v", probabilities, err)
	}
}

var denoiser = shared(rippleTable(40, 16, 16), evoae.Config{Task: "denoise", Generations: 50})

func withNoise(pixels []uint8) (noisy []uint8) {
	random := rand.New(rand.NewPCG(3, 0))
	for _, v := range pixels {
		noisy = append(noisy, uint8(min(max(float64(v)+25*random.NormFloat64(), 0), 255)))
	}
	return noisy
}

func TestDenoiserTakesAnySize(t *testing.T) {
	m := denoiser(t)
	for _, size := range []image.Point{{16, 16}, {37, 21}, {131, 20}} {
		clean, _ := ripples(1, size.Y, size.X, 2)
		noisy := withNoise(clean)
		fromTable := valuesOf(must.Get(m.Reconstruct(imageTable(t, noisy, size.Y, size.X)))(t))
		fromImage := must.Get(m.Denoise(&image.Gray{Pix: noisy, Stride: size.X, Rect: image.Rectangle{Max: size}.Add(image.Pt(5, -3))}))(t).(*image.Gray).Pix
		if rms, apart := distance(fromTable, clean), distance(fromTable, fromImage); rms > 15 || apart > 0.35 {
			t.Errorf("%v: noise of 25 became %.1f, and a table and an image differ by %.2f", size, rms, apart)
		}
	}
	must.Get(m.Denoise(image.NewRGBA(image.Rect(0, 0, 1, 1))))(t)
	if _, err := classifier(t).Denoise(image.NewGray(image.Rect(0, 0, 4, 4))); err == nil {
		t.Error("a model of another task denoised")
	}
}

func TestDenoiserLeavesNoSeamBetweenTiles(t *testing.T) {
	// The wide image is cut at pixel 76, and the narrow one, its first 120 pixels, is not.
	wide, _ := ripples(1, 6, 151, 2)
	whole := &image.Gray{Pix: withNoise(wide), Stride: 151, Rect: image.Rect(0, 0, 151, 6)}
	tiled := must.Get(denoiser(t).Denoise(whole))(t)
	uncut := must.Get(denoiser(t).Denoise(whole.SubImage(image.Rect(0, 0, 120, 6))))(t)
	for at := range 6 * 100 {
		if x, y := at%100, at/100; tiled.At(x, y) != uncut.At(x, y) {
			t.Fatalf("pixel %d, %d differs", x, y)
		}
	}
}

// ridges are ripples with narrow crests, whose negatives have the same mean and contrast.
func ridges(count, side int, seed uint64) []uint8 {
	pixels, _ := ripples(count, side, side, seed)
	for i, v := range pixels {
		wave := (float64(v) - 128) / 70
		pixels[i] = uint8(128 + 45*wave + 40*(wave*wave-0.5))
	}
	return pixels
}

func TestAnomalyModelFindsScratchesAndOddFrames(t *testing.T) {
	const side, size, odd = 24, 24 * 24, 4
	normal := ridges(160, side, 1)
	for _, planted := range []int{3, 50, 99, 120} { // Some of them are held out for the threshold.
		copy(normal[planted*size:], slices.Repeat([]uint8{uint8(planted)}, size))
	}
	m := must.Get(evoae.Train(t.Context(), imageTable(t, normal, side, side), evoae.Config{Task: "anomaly", Generations: 30}))(t)
	m = must.Get(evoae.Read(bytes.NewReader(fileOf(t, m))))(t)
	pixels := ridges(16, side, 2)
	for i := range 9 {
		pixels[(9+i)*side+12+i], pixels[(9+i)*side+13+i] = 180, 180
	}
	clear(pixels[size : 2*size])
	for i := range size {
		line := pixels[2*size+i/side*side:][:side]
		line[i%side] = uint8((int(line[max(i%side-1, 0)]) + int(line[i%side]) + int(line[min(i%side+1, side-1)]) + int(line[min(i%side+2, side-1)])) / 4)
		pixels[3*size+i] = 255 - pixels[3*size+i]
	}
	scores := must.Get(m.Score(imageTable(t, pixels, side, side), evoae.ScoreOptions{Explain: 3, HeatMaps: true}))(t)
	usual := slices.MaxFunc(scores[odd:], func(a, b evoae.Score) int { return cmp.Compare(a.Value, b.Value) })
	for i, name := range [odd]string{"scratched", "blank", "blurred", "inverted"} {
		if !scores[i].Anomaly || scores[i].Value <= usual.Value {
			t.Errorf("the %s image scores %.1f, and a normal one %.1f", name, scores[i].Value, usual.Value)
		}
	}
	if scratch, blank := scores[0].Explanation(), scores[1].Explanation(); !strings.Contains(scratch, " around row") || !strings.HasSuffix(blank, " frame") {
		t.Errorf("the explanations are %q and %q", scratch, blank)
	}
	heat := scores[0].HeatMap
	if peak := slices.Index(heat, slices.Max(heat)); peak/side < 9 || peak/side > 17 || !slices.Contains([]int{3, 4}, peak%side-peak/side) {
		t.Errorf("the heat peaks in row %d, column %d", peak/side, peak%side)
	}
	if _, err := detector(t).Score(sensorTable(t, sensorRows(5, 1)), evoae.ScoreOptions{HeatMaps: true}); err == nil {
		t.Error("a table got heat maps")
	}
}

func TestBytesTakeAConvolutionalNetwork(t *testing.T) {
	m := must.Get(evoae.Train(t.Context(), rippleTable(60, 18, 16)(t), evoae.Config{Bytes: 24, Generations: 40}))(t)
	fresh, _ := ripples(6, 18, 16, 2)
	notes := strings.Join(m.Describe().Training.Notes, "\n")
	if rms := distance(valuesOf(must.Get(m.Reconstruct(imageTable(t, fresh, 18, 16)))(t)), fresh); rms > 15 || !strings.Contains(notes, "convolutions") {
		t.Errorf("an error of %.1f after %s", rms, notes)
	}
}

func TestBytesOfLargeImagesNeedNoLargeModel(t *testing.T) {
	const height, width = 120, 140
	for _, size := range []int{4, 100} {
		m := must.Get(evoae.Train(t.Context(), rippleTable(12, height, width)(t), evoae.Config{Bytes: size, Generations: 2}))(t)
		if d := m.Describe(); !isConvolutional(m) || d.Bytes != size || d.Weights > 1e6 {
			t.Errorf("%d bytes take %d weights: %q", size, d.Weights, d.Training.Notes)
		}
	}
}
