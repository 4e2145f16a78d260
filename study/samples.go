package study

import (
	"slices"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/study/internal/analysis"
)

// How much of the test rows' reconstructions a report shows.
const (
	shownImages   = 12
	shownRows     = 3
	shownVariants = 12
	shownGroups   = 12
)

// addReconstructions shows, for each group, a few test rows as each compared variant rebuilds them.
func addReconstructions(r *Results, rows *Rows, model func(Outcome) (*evoae.Model, error)) error {
	groups := r.Groups()
	for _, group := range groups[:min(len(groups), shownGroups)] {
		variants := analysis.Compared(r, group)
		if len(variants) == 0 {
			continue
		}
		if len(variants) > shownVariants { // The last are the baselines.
			variants = slices.Delete(variants, shownVariants/2, len(variants)-shownVariants/2)
		}
		part := rows.parts[max(0, slices.IndexFunc(rows.parts, func(p *partition) bool { return p.title == variants[0].Data }))]
		samples, err := reconstruct(r, group, variants, part, model)
		if err != nil {
			return err
		}
		name, title := analysis.JoinWords("reconstructions", group), "Test rows, and their reconstructions by the run with the lowest training error"
		if group != "" {
			title += ", " + group
		}
		if image := part.schema.Image; image != nil {
			r.Sheets = append(r.Sheets, analysis.SheetOf(name, title, *image, samples))
		} else {
			r.Tables = append(r.Tables, analysis.TableOf(name, title, part.schema, samples))
		}
	}
	return nil
}

func reconstruct(r *Results, group string, variants []*Variant, part *partition, model func(Outcome) (*evoae.Model, error)) ([]analysis.Sample, error) {
	shown := make([]int, min(shownRows, part.test.Len()))
	if part.schema.Image != nil {
		shown = make([]int, min(shownImages, part.test.Len()))
	}
	for i := range shown {
		shown[i] = i * part.test.Len() / len(shown)
	}
	rows := part.test.Select(shown)
	originals, err := analysis.Inputs(part.schema, rows)
	samples := []analysis.Sample{{Name: "original", Rows: originals}}
	for _, v := range variants {
		best, found := v.BestRun()
		if !found || err != nil {
			continue
		}
		sample := analysis.Sample{Name: r.NameIn(group, v)}
		var m *evoae.Model
		if m, err = model(best); err == nil {
			sample.Rows, err = m.Reconstruct(rows)
		}
		samples = append(samples, sample)
	}
	return samples, err
}
