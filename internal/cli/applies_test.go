package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/must"
)

// inProcess runs a command line in the present folder, for tests that run hundreds.
func inProcess(t *testing.T, line string) (code int, messages string) {
	var text bytes.Buffer
	root := newRoot()
	root.SetOut(io.Discard)
	root.SetErr(&text)
	root.SetArgs(strings.Fields(line))
	return execute(t.Context(), root), text.String()
}

// trained runs a training, and describes its model less the record of the settings.
func trained(t *testing.T, line, file string) string {
	t.Helper()
	if code, messages := inProcess(t, line+" -o "+file); code != 0 {
		t.Errorf("%s: %s", line, messages)
		return ""
	}
	d := must.Get(evoae.Load(file))(t).Describe()
	d.Training.Settings = nil
	return string(must.Get(json.Marshal(d))(t))
}

func wantRefusal(t *testing.T, line, flag string) {
	t.Helper()
	if code, messages := inProcess(t, line); code != exitUsage || !strings.Contains(messages, flag) {
		t.Errorf("%s should be refused for %s, and exits with %d: %s", line, flag, code, messages)
	}
}

// inFolderOfImages moves the test to a folder with 60 digits in images.npy, and labels.csv for them.
func inFolderOfImages(t *testing.T) {
	t.Chdir(t.TempDir())
	trained(t, "train digits --method pca --ignore label", "m")
	_, messages := inProcess(t, "reconstruct m digits --skip-footer 1737 -o images.npy")
	if err := os.WriteFile("labels.csv", []byte("label\n"+strings.Repeat("a\nb\n", 30)), 0o666); err != nil || messages != "" {
		t.Fatal(err, messages)
	}
}

// jobs holds a quick training for each task, and for each family of methods.
var jobs = map[string]string{
	"auto":    "--generations 4",
	"bytes":   "--generations 4 --bytes 1",
	"anomaly": "--generations 4 --task anomaly",
	"series":  "--task series",
	"fill":    "--generations 4 --task fill",
	"denoise": "--generations 4 --task denoise",
	"adam":    "--generations 4 --method adam",
	"pso":     "--generations 4 --method pso",
	"node-es": "--generations 4 --method node-es",
	"vlc-ga":  "--generations 4 --method vlc-ga",
}

const (
	labelled  = "--labels labels.csv"
	anyMethod = "auto adam pso node-es vlc-ga "
	// everyJob holds the flags that read data or steer the process, and those that choose the job.
	everyJob = `output task method seed set json resume checkpoint-every threads label ignore id missing not-missing type
		image-size color header delimiter decimal encoding skip skip-footer transpose`
)

// trainFlags says which jobs take each flag. The others must refuse it.
var trainFlags = []struct {
	flag, jobs string
	// with holds the flags that it needs beside it.
	with string
	// unseen marks a flag whose effect this test cannot see in a model's description.
	unseen bool
}{
	{flag: "--code 3", jobs: anyMethod + "bytes anomaly series fill"},
	{flag: "--bytes 2", jobs: "auto bytes"},
	{flag: "--hidden 4,3", jobs: anyMethod + "bytes anomaly fill"},
	{flag: "--network conv", jobs: "auto adam pso vlc-ga bytes anomaly"},
	{flag: "--activation tanh", jobs: anyMethod + "bytes anomaly"},
	{flag: "--loss bce", jobs: anyMethod},
	{flag: "--tied", jobs: anyMethod + "bytes", unseen: true},
	{flag: "--layerwise", jobs: "auto adam pso vlc-ga", unseen: true},
	{flag: "--precision f32", jobs: anyMethod + "bytes anomaly fill denoise", unseen: true},
	{flag: "--sparsity 0.5", jobs: "auto adam vlc-ga"},
	{flag: "--population 6", jobs: "auto pso node-es vlc-ga anomaly fill"},
	{flag: "--scale standard", jobs: anyMethod + "bytes anomaly series fill", unseen: true},
	{flag: "--evaluations 1000", jobs: anyMethod + "bytes anomaly fill denoise", unseen: true},
	{flag: "--generations 2", jobs: anyMethod + "bytes anomaly fill denoise"},
	{flag: "--epochs 1", jobs: "auto adam node-es vlc-ga bytes anomaly fill denoise", unseen: true},
	{flag: "--time 1ns", jobs: anyMethod + "bytes anomaly fill denoise"},
	{flag: "--from JOB", jobs: anyMethod + "denoise"},
	{flag: "--validation images.npy", jobs: anyMethod + "bytes anomaly fill denoise"},
	{flag: "--show", jobs: anyMethod + "bytes anomaly denoise", unseen: true},
	{flag: labelled, jobs: anyMethod + "bytes"},
	{flag: "--finetune", with: labelled, jobs: anyMethod},
	{flag: "--balance", with: labelled, jobs: anyMethod + "bytes", unseen: true},
	{flag: "--normal a", with: labelled, jobs: "anomaly", unseen: true},
	{flag: "--anomalous a", with: labelled, jobs: "anomaly", unseen: true},
	{flag: "--false-alarm-rate 0.1", jobs: anyMethod + "bytes anomaly series"},
	{flag: "--window 8", jobs: "series"},
	{flag: "--group 1", jobs: "series"},
}

func TestAFlagOfTrainHasAnEffectOrIsRefused(t *testing.T) {
	inFolderOfImages(t)
	for job, flags := range jobs {
		train := "train images.npy " + flags + " "
		plain := trained(t, train, job)
		for _, test := range trainFlags {
			base := train + test.with
			line := base + " " + strings.ReplaceAll(test.flag, "JOB", job)
			if test.flag == labelled && job == "anomaly" {
				continue // It takes labels beside --normal or --anomalous, as below.
			}
			if !slices.Contains(strings.Fields(test.jobs), job) {
				wantRefusal(t, line+" -o m", strings.Fields(test.flag)[0])
				continue
			}
			got, without := trained(t, line, "m"), plain
			if test.with != "" && !test.unseen {
				without = trained(t, base, "m")
			}
			if got == without && !test.unseen {
				t.Errorf("%s has no effect in: %s", test.flag, line)
			}
		}
	}
}

func TestEveryFlagOfTrainSaysWhichJobsTakeIt(t *testing.T) {
	known := strings.Fields(everyJob)
	for _, test := range trainFlags {
		known = append(known, strings.Fields(test.flag)[0][len("--"):])
	}
	newTrainCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(known, flag.Name) {
			t.Errorf("--%s is neither in trainFlags nor in everyJob", flag.Name)
		}
	})
}

func TestOtherCommandsRefuseWhatTheModelCannotFollow(t *testing.T) {
	inFolderOfImages(t)
	if err := os.WriteFile("rows.csv", []byte(sensorTable(60, 1, 0)), 0o666); err != nil {
		t.Fatal(err)
	}
	data := map[string]string{}
	for job, flags := range map[string]string{
		"table":  "rows.csv --ignore state --generations 4",
		"gaps":   "rows.csv --ignore state " + jobs["fill"],
		"series": "rows.csv --ignore state " + jobs["series"],
		"bytes":  "images.npy " + jobs["bytes"],
		"images": "images.npy " + jobs["anomaly"],
	} {
		trained(t, "train "+flags, job)
		data[job] = strings.Fields(flags)[0]
	}
	for _, test := range []struct{ line, flag, models string }{
		{"encode MODEL DATA", "--effort 0", "bytes"},
		{"reconstruct MODEL DATA", "--show", "bytes images"},
		{"score MODEL DATA", "--incidents incidents.csv", "table gaps series bytes images"},
		{"score MODEL DATA", "--false-alarm-rate 0.1", "table gaps series bytes images"},
		{"serve MODEL --address 127.0.0.1:0", "--max-groups 5", ""},
		{"score MODEL DATA", "--heat-maps maps", "bytes images"},
		{"score MODEL DATA", "--image-size 8", "bytes images"},
		{"calibrate MODEL -o m --false-alarm-rate 0.1", "--skip 1", ""},
		{"inspect MODEL", "--ignore 1", ""},
	} {
		for model, file := range data {
			line := strings.NewReplacer("MODEL", model, "DATA", file).Replace(test.line) + " " + test.flag
			if !slices.Contains(strings.Fields(test.models), model) {
				wantRefusal(t, line, strings.Fields(test.flag)[0])
			} else if code, messages := inProcess(t, line); code != 0 {
				t.Errorf("%s: %s", line, messages)
			}
		}
	}
}
