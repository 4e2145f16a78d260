package study

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/evoae/evoae/internal/configure"
)

func TestMistakesNameTheirLine(t *testing.T) {
	const pso = "[[method]]\nname = \"pso\"\n"
	for _, c := range []struct{ text, line, words string }{
		{"rums = 3\n" + pso, "line 3", `unknown key "rums"; the nearest valid key is "runs"`},
		{"Hidden = [3]\n" + pso, "line 3", `"hidden"`},
		{pso + pso + "populaton = 3", "line 7", `"population"`},
		{pso + "sweep.populaton = [3]", "line 5", `"sweep.population"`},
		{pso + "[method.sweep]\n\npopulaton = [3]", "line 7", `"sweep.population"`},
		{pso + "sweep = { populaton = [3] }", "line 5", `"sweep.population"`},
		{pso + "inertia = 0.5", "line 5", `"set.inertia"`},
		{pso + "set.inertai = 0.5", "line 5", `"set.inertia"`},
		{pso + "sweep.set.inertai = [0.5]", "line 5", `"set.inertia"`},
		{"[[methods]]\nname = \"pso\"", "line 3", `"method"`},
		{"[[method]]\nnmae = \"pso\"", "line 4", `"name"`},
		{"[[method]]\nname = \"psso\"", "line 4", `the nearest is "pso"`},
		{"method = \"pso\"", "line 3", "[[method]]"},
		{"[method]\nname = \"pso\"", "line 3", "[[method]]"},
		{"runs = \"ten\"\n" + pso, "line 3", "whole number"},
		{"runs = 0\n" + pso, "line 3", "from 1 up"},
		{"runs = 1_000_000\n" + pso, "line 3", "the limit is"},
		{"runs = \n" + pso, "line 3", "toml"},
		{"metric = \"r2\"\n" + pso, "line 3", "mse, mae"},
		{"metric = \"accuracy\"\n" + pso, "line 3", "needs labels"},
		{"time = 30\n" + pso, "line 3", "such as 30s"},
		{"train_rows = 59\n" + pso, "line 3", "too few rows"},
		{"stratify = \"kind\"\n" + pso, "line 3", `no column "kind"`},
		{"from = \"old.model\"\n" + pso, "line 3", "afresh"},
		{pso + "runs = 3", "line 5", "move it above"},
		{pso + "scale = \"minmax\"", "line 5", "move it above"},
		{pso + "sweep.seed = [1, 2]", "line 5", "cannot be swept"},
		{pso + "sweep.population = 3", "line 5", "list"},
		{pso + "sweep.population = []", "line 5", "no value"},
		{pso + "sweep.population = [4, 4]", "line 4", "twice"},
		{pso + "population = 4\nsweep.population = [5]", "line 6", "both set and swept"},
		{"task = \"series\"\n" + pso, "line 3", "no series"},
		{"transpose = 1\n" + pso, "line 3", "true or false"},
		{"header = \"maybe\"\n" + pso, "line 1", `header = "maybe"`},
		{"metric = \"roc_auc\"\n" + pso, "line 3", `needs task = "anomaly"`},
		{"test = \"data.csv\"\nsplits = 2\n" + pso, "line 4", "set train_rows"},
		{"[[dataset]]\ndata = \"data.csv\"\n" + pso, "line 1", "names its own data"},
		{"[[dataset]]\nruns = 2\n" + pso, "line 4", "above the first [[dataset]]"},
		{"[[dataset]]\nsweep.code = [2]\n" + pso, "line 4", "no sweeps"},
		{"[[method]]\nname = \"pca\"", "line 4", "is a baseline"},
		{pso + "loss = \"bce\"", "line 5", "bce needs"},
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "data.csv"), readings(60))
		s, err := Load(write(t, filepath.Join(dir, "s.toml"), "data = \"data.csv\"\nignore = \"class\"\n"+c.text))
		if err == nil {
			_, err = s.Plan(dir)
		}
		wantError(t, err, "s.toml, "+c.line+":", c.words)
	}
}

func TestEveryTrainingSettingIsAKey(t *testing.T) {
	for _, setting := range configure.Fields() {
		if slices.Contains([]string{"method", "resume"}, setting.Name) {
			continue
		}
		for _, key := range []string{setting.Name, strings.ReplaceAll(setting.Name, "-", "_")} {
			if _, err := parse("s.toml", fmt.Appendf(nil, "%s = 1", key)); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestKeysSayHowTheDataIsRead(t *testing.T) {
	s := load(t, "data = 'data.csv'\nskip = 1\nskip_footer = 2\ntranspose = true\n"+twoMethods)
	write(t, s.Data, "1,2\ngene,s1,s2,s3,s4,s5\na,1.5,2,3,4,7\nb,2,4.5,1,8,3\nc,9,1,1.5,2,4\nd,0,0,1,0,0\ne,3,1,4,1,5\n")
	if p := plan(t, s, t.TempDir()).rows.parts[0]; p.schema.Width() != 3 || p.train.Len()+p.test.Len() != 5 {
		t.Errorf("got %d rows of %q", p.train.Len()+p.test.Len(), p.train.Names())
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	want, _ := parse("s.toml", []byte(small+twoMethods))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(small + twoMethods)
	for _, text := range []string{"\ufeff" + small + twoMethods, strings.ReplaceAll(small+twoMethods, "\n", "\r\n"), utf16} {
		if got, err := parse("s.toml", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text[:12], got, err)
		}
	}
}

func TestVariantsAndTheirBaselines(t *testing.T) {
	s := load(t, `data = "data.csv"
ignore = "class"
hidden = [2]
population = 10
sweep.generations = [1, 2]
[[method]]
name = "pso"
sweep.code = [1, 3]
[[method]]
name = "sgd"
[[method]]
name = "sgd"
set.rate = 0.1
`)
	var want []string
	for _, group := range []string{" generations=1", " generations=2"} {
		want = append(want, "pso code=1"+group, "pso code=3"+group, "sgd"+group, "sgd set.rate=0.1"+group)
	}
	want = append(want, "mean", "pca code=1", "pca code=3", "pca code=2")
	p := plan(t, s, t.TempDir())
	if got := names(p.variants); !slices.Equal(got[:len(want)], want) || len(got) != len(want)+3 || !strings.HasPrefix(got[len(want)], "adam") {
		t.Errorf("got %q", got)
	}
	if len(p.notes) > 0 {
		t.Errorf("some variants cannot run: %q", p.notes)
	}
}

func TestNoAdamWithoutAGradient(t *testing.T) {
	p := plan(t, load(t, "data = \"data.csv\"\nactivation = \"step\"\ncode = 2\n"+twoMethods), t.TempDir())
	if got, want := names(p.variants), []string{"pso", "snes", "mean", "pca"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestBaselinesThatATaskRefusesAreLeftOut(t *testing.T) {
	p := plan(t, load(t, "data = 'data.csv'\ntask = 'fill'\n[[method]]\nname = 'auto'"), t.TempDir())
	if wantText(t, p.notes, "leaving out the baseline pca"); len(p.variants) != 1 {
		t.Errorf("got %q", names(p.variants))
	}
}

func TestAMetricThatMissesTheTaskIsNamed(t *testing.T) {
	p := plan(t, load(t, "data = 'data.csv'\ntask = 'fill'\n[[method]]\nname = 'auto'"), t.TempDir())
	wantText(t, p.notes, "does not tell how well a model fills gaps")
}

func TestStarterIsAValidStudy(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	write(t, `it's data.csv`, readings(30))
	for _, data := range []string{`it's data.csv`, "digits"} {
		home := t.TempDir()
		text, err := Starter(data, home)
		if err != nil {
			t.Fatal(err)
		}
		s, err := Load(write(t, filepath.Join(home, "s.toml"), string(text)))
		if err != nil {
			t.Fatal(err)
		}
		if all, missing := plan(t, s, dir).Runs(); all != missing || all < 30 {
			t.Errorf("%s: %d of %d runs can start", data, missing, all)
		}
	}
}

func FuzzStudyFile(f *testing.F) {
	f.Add(small + twoMethods + "[method.sweep]\npopulation = [4, 6]\nset = { a.b = 1 }")
	f.Fuzz(func(_ *testing.T, text string) {
		if s, err := parse("s.toml", []byte(text)); err == nil && check(s) == nil {
			_, _ = newEntries(s, s.dataSets()[0], nil)
		}
	})
}
