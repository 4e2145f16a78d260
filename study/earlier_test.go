package study

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

// runAsBefore fills a folder with the study's runs, after changing them to what another release would plan.
func runAsBefore(t *testing.T, s *Study, change func(*Plan)) string {
	p := plan(t, s, t.TempDir())
	change(p)
	clear(p.outcomes)
	for _, j := range p.jobs {
		j.spec.ID = j.spec.identify(p.rows.parts[0].checksum, "")
	}
	p.variants, p.study = nil, &Study{}
	must.Get(p.Run(t.Context(), nil))(t)
	return string(p.folder)
}

func TestRunsUnderEarlierDefaultsAreKept(t *testing.T) {
	for key, missing := range map[string]int{"set.gone": 1, "population": 3} {
		s := load(t, small+"[[method]]\nname = 'pso'\n")
		dir := runAsBefore(t, s, func(p *Plan) { p.jobs[0].spec.Resolved[key] = "7" })
		wantMissing(t, s, dir, 0, "with another "+key)
		s.Runs = 3
		if wantMissing(t, s, dir, missing, "with more runs and another "+key); missing == 3 {
			wantText(t, plan(t, s, dir).notes, "other defaults for population in pso")
		}
	}
}

func TestACheckpointIsFoundThoughTheSettingsHaveGrown(t *testing.T) {
	p := plan(t, load(t, small+twoMethods), t.TempDir())
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	j, kept := p.jobs[0], p.folder.checkpoint(p.jobs[0].ID())
	must.Get(0, os.Mkdir(p.folder.path("runs"), 0o777))(t)
	if _, _, err := j.Execute(ctx, p.rows, Site{Checkpoints: kept, Progress: func(float64) { stop() }}); err == nil {
		t.Fatal("the run was not stopped")
	}
	later, want := j.spec, maps.Clone(j.spec.Resolved)
	later.Resolved["set.new"] = "0"
	if got, _ := must.Get(readSavedRuns(p.folder))(t).keptSettings([]spec{later}, p.rows.parts[0].checksum, ""); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNewRunsOnTheSameDataAreExplained(t *testing.T) {
	header, rows, _ := strings.Cut(readings(60), "\n")
	skewed := []byte(header + "\n")
	for i, row := range slices.Collect(strings.Lines(readings(300)))[1:] {
		_, rest, _ := strings.Cut(row, ",")
		skewed = fmt.Appendf(skewed, "%.2f,%s", math.Pow(1.07, float64(i*7%300)), rest)
	}
	for why, text := range map[string]string{"copies of a row now stay": header + "\n" + rows + rows, `logarithmic scale now applies to "a"`: string(skewed)} {
		s := load(t, small+twoMethods)
		write(t, s.Data, text)
		dir := runAsBefore(t, s, func(p *Plan) {
			now := p.rows.parts[0]
			rows := must.Get(now.draw(0, false))(t)
			schema := must.Get(feature.Fit(now.tables[0].Select(rows.Train), feature.Options{Scale: "standard", Ignore: now.options.Ignore}))(t)
			p.rows.parts[0] = must.Get(newPartition(now.dataSet, 0, rows, schema))(t)
			for _, j := range p.jobs {
				j.spec.Settings["scale"] = "standard"
			}
		})
		wantMissing(t, s, dir, 6, why)
		wantText(t, plan(t, s, dir).notes, why, "the earlier ones stay")
		write(t, s.Data, readings(70))
		wantText(t, plan(t, s, dir).notes, "the data, the split")
	}
}
