package model

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model/modeltest"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

func TestAnyModelSurvivesItsFile(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		architectures := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) network.Architecture {
			return network.Architecture{
				Hidden:     rapid.SliceOfN(rapid.IntRange(1, 30), 1, 3).Draw(r, "hidden"),
				Activation: rapid.SampledFrom([]network.Activation{network.ReLU, network.Tanh, network.Step}).Draw(r, "activation"),
				Tied:       rapid.Bool().Draw(r, "tied"), Bypass: rapid.Bool().Draw(r, "bypass"), Classes: 2 * rapid.IntRange(0, 1).Draw(r, "classifier"),
			}
		}), 1, 3).Draw(r, "members")
		m := randomModel(t, rapid.SampledFrom([]float64{0, 0.5, 0.9, 1}).Draw(r, "zeros"), architectures...)
		m.Normal = rapid.SampledFrom([]string{"", "ok", `"checksum":"` + blankChecksum + `"`}).Draw(r, "normal")
		file := fileOf(t, m)
		back := must.Get(Read(iotest.HalfReader(bytes.NewReader(file))))(t)
		if !reflect.DeepEqual(back.Members, m.Members) || !reflect.DeepEqual(back.Calibration, m.Calibration) ||
			!reflect.DeepEqual(back.Filler, m.Filler) || !reflect.DeepEqual(back.Training, m.Training) || back.Normal != m.Normal {
			r.Fatal("the model changed")
		}
		if !bytes.Equal(fileOf(t, back), file) {
			r.Fatal("saving it again gives other bytes")
		}
	})
}

func TestNineTenthsZerosMakeTheFileFiveTimesSmaller(t *testing.T) {
	pixels := make([]uint8, 4*784)
	pixels[0] = 255
	table := must.Get(feature.FromImages(pixels, feature.Image{Height: 28, Width: 28}))(t)
	schema := must.Get(feature.Fit(table, feature.Options{}))(t)
	size := func(zeros float64) int {
		a := network.Architecture{Inputs: 784, Hidden: []int{500, 250, 30}}
		m := &Model{Schema: schema, Members: []Member{{a, modeltest.RandomParameters(t, a, zeros, 1)}}}
		if err := Calibrate(m, Sample{Matrix: must.Get(schema.Transform(table))(t)}); err != nil {
			t.Fatal(err)
		}
		return len(fileOf(t, m))
	}
	if dense, sparse := size(0), size(0.9); dense < 5*sparse {
		t.Errorf("the dense file has %d bytes and the sparse one %d", dense, sparse)
	}
}

func refusal(t *testing.T, file []byte) error {
	t.Helper()
	_, err := Read(bytes.NewReader(file))
	if !errors.Is(err, ErrNotModel) && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewer) {
		t.Fatalf("a bad file of %d bytes gives the error %v", len(file), err)
	}
	return err
}

func TestCutChangedOrLengthenedFilesAreRefused(t *testing.T) {
	file := fileOf(t, randomModel(t, 0, modeltest.Small))
	for at := 0; at < len(file); at += 1 + at/64 {
		if err := refusal(t, file[:at]); at > lengthBytes && !strings.Contains(err.Error(), "cut short") {
			t.Errorf("cut at %d: %v", at, err)
		}
		changed := slices.Clone(file)
		changed[at] ^= 1 << (at % 8)
		_ = refusal(t, changed)
	}
	file[len(file)-1]++
	if err := refusal(t, file); !strings.Contains(err.Error(), "checksum") {
		t.Errorf("a changed weight: %v", err)
	}
	file[len(file)-1]--
	if err := refusal(t, append(file, 0)); !errors.Is(err, ErrDamaged) {
		t.Errorf("one more byte: %v", err)
	}
}

func withHeader(header string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
}

func TestOtherFilesAreNamed(t *testing.T) {
	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"empty":             {nil, ErrNotModel},
		"CSV":               {[]byte("a,b,c,d,e,f\n1,2,3,4,5,6\n"), ErrNotModel},
		"other safetensors": {withHeader(`{"w":{"dtype":"F32","shape":[0],"data_offsets":[0,0]}}`), ErrNotModel},
		"newer":             {withHeader(`{"__metadata__":{"format":"evoae","version":"3"},"w":"a new kind of entry"}`), ErrNewer},
	} {
		if err := refusal(t, c.file); !errors.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// edited returns a file with a valid checksum and other content.
func edited(t testing.TB, file []byte, edit func(*archive)) []byte {
	a := must.Get(readArchive(bytes.NewReader(file)))(t)
	edit(a)
	var out bytes.Buffer
	must.Get(a.writeTo(&out))(t)
	return out.Bytes()
}

func replacing(key, from, to string) func(*archive) {
	return func(a *archive) { a.metadata[key] = strings.Replace(a.metadata[key], from, to, 1) }
}

func TestClaimsThatTheFileCannotBackTakeNoMemory(t *testing.T) {
	file := fileOf(t, randomModel(t, 0.9, modeltest.Rich))
	for name, bad := range map[string][]byte{
		"header":  append(binary.LittleEndian.AppendUint64(nil, 99_000_000), "{}"...),
		"tensor":  withHeader(`{"__metadata__":{"format":"evoae","version":"1"},"w":{"dtype":"U8","shape":[8000000000],"data_offsets":[0,8000000000]}}`),
		"network": edited(t, file, replacing(architectureKey, "[41,7]", "[16000000,7]")),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_ = refusal(t, bad)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("an oversized %s took %d bytes", name, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestPartsThatDoNotFitAreRefused(t *testing.T) {
	file := fileOf(t, randomModel(t, 0.9, modeltest.Rich))
	const sparse = "member.0.encoder.0.weight"
	for name, edit := range map[string]func(*archive){
		"no networks":  func(a *archive) { a.metadata[architectureKey] = "[]" },
		"no schema":    func(a *archive) { a.metadata[schemaKey] = "null" },
		"fewer values": replacing(schemaKey, `"green",`, ""),
		"more classes": replacing(schemaKey, `"low"`, `"low","mid"`),
		"bad rate":     replacing(calibrationKey, "0.01,", "7,"),
		"bad tail":     replacing(calibrationKey, `"ranks":[`, `"ranks":[1,`),
		"lost tensor":  func(a *archive) { delete(a.tensors, "score.low") },
		"other mask":   func(a *archive) { a.tensors[sparse+maskSuffix].data[0] ^= 1 },
		"long mask":    func(a *archive) { mask := a.tensors[sparse+maskSuffix].data; mask[len(mask)-1] |= 0x80 },
		"NaN":          func(a *archive) { copy(a.tensors[sparse+valuesSuffix].data, []byte{0, 0, 0xC0, 0x7F}) },
	} {
		if _, err := Read(bytes.NewReader(edited(t, file, edit))); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzRead changes a file behind a valid checksum, which blind changes never get past.
func FuzzRead(f *testing.F) {
	file := fileOf(f, randomModel(f, 0.9, modeltest.Rich, modeltest.Small))
	metadata := must.Get(readArchive(bytes.NewReader(file)))(f).metadata
	f.Add(file[:2000], metadata[schemaKey], metadata[architectureKey], metadata[calibrationKey])
	f.Fuzz(func(t *testing.T, raw []byte, schema, architecture, calibration string) {
		_, _ = Read(bytes.NewReader(raw))
		m, err := Read(bytes.NewReader(edited(t, file, func(a *archive) {
			a.metadata[schemaKey], a.metadata[architectureKey], a.metadata[calibrationKey] = schema, architecture, calibration
		})))
		if err == nil {
			r := must.Get(NewRunner(m))(t)
			b := r.Block()
			b.Reset(1)
			Score(r, b)
		}
	})
}

// The script follows docs/model-format.md and shares no code with this package.
func TestPythonReadsTheFile(t *testing.T) {
	python := os.Getenv("EVOAE_PYTHON")
	if python == "" {
		t.Skip("EVOAE_PYTHON names no Python with safetensors")
	}
	tied := modeltest.Rich
	tied.Tied = true
	for _, m := range []*Model{randomModel(t, 0, modeltest.Rich, modeltest.Small), randomModel(t, 0.8, tied)} {
		path := filepath.Join(t.TempDir(), "model.evoae")
		if err := os.WriteFile(path, fileOf(t, m), 0o600); err != nil {
			t.Fatal(err)
		}
		b := must.Get(NewRunner(m))(t).Block()
		b.Reset(1)
		copy(b.Values, []float32{0.3, -1, 0, 1, 0, 1})
		script := exec.CommandContext(t.Context(), python, "testdata/reconstruct.py", path, string(must.Get(json.Marshal(b.Values))(t)))
		script.Stderr = os.Stderr
		var got []float32
		if err := json.Unmarshal(must.Get(script.Output())(t), &got); err != nil {
			t.Fatal(err)
		}
		if want := b.Reconstruct(); !slices.EqualFunc(got, want, func(x, y float32) bool { return math.Abs(float64(x-y)) < 1e-4 }) {
			t.Errorf("Python reconstructs %v, and Go %v", got, want)
		}
	}
}
