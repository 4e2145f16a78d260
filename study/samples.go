package study

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/opaque"
)

// How much of the test rows' reconstructions a report shows.
const (
	shownImages   = 12
	shownRows     = 3
	shownColumns  = 10
	shownVariants = 12
)

// bestRun returns the finished run with the lowest training error. There must be one.
func (v *Variant) bestRun() Outcome {
	finished := slices.DeleteFunc(slices.Clone(v.Runs), func(o Outcome) bool { return o.Failure != "" })
	return slices.MinFunc(finished, func(a, b Outcome) int { return cmp.Compare(a.Measures[TrainError], b.Measures[TrainError]) })
}

// reconstruct passes scaled rows through a variant's best run.
func (p *Plan) reconstruct(v *Variant, originals *feature.Matrix) ([]float32, error) {
	path := p.folder.runFile(v.bestRun().ID, ".model")
	m, err := evoae.Load(path)
	if err == nil && m.Schema().Width() != originals.Width {
		err = fmt.Errorf("%s is a model of other columns", path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; delete that file, and its run is done again", err)
	}
	rebuilt := kernel.Floats(len(originals.Values))
	(*opaque.Open(m)).First().Reconstruct(rebuilt, originals.Values)
	return rebuilt, nil
}

// A sample is some scaled rows under a name.
type sample struct {
	name   string
	values []float32
}

// addReconstructions shows a few test rows as each compared variant rebuilds them.
func (p *Plan) addReconstructions(r *Results) error {
	schema, test := p.rows.schema, p.rows.test
	rows := make([]int, min(shownRows, test.Len()))
	if schema.Image != nil {
		rows = make([]int, min(shownImages, test.Len()))
	}
	for i := range rows {
		rows[i] = i * test.Len() / len(rows)
	}
	originals, err := schema.Transform(test.Select(rows))
	if err != nil {
		return err
	}
	samples := []sample{{"original", originals.Values}}
	for _, v := range r.shown() {
		rebuilt, err := p.reconstruct(v, originals)
		if err != nil {
			return err
		}
		samples = append(samples, sample{v.Name, rebuilt})
	}
	const name, title = "reconstructions", "Test rows, and their reconstructions by the run with the lowest training error"
	if schema.Image != nil {
		sheet, err := sheetOf(name, title, schema, *schema.Image, samples)
		r.Sheets = append(r.Sheets, sheet)
		return err
	}
	table, err := tableOf(name, title, schema, samples)
	r.Tables = append(r.Tables, table)
	return err
}

// shown returns the first and the last of the compared variants, which ends with the baselines.
func (r *Results) shown() []*Variant {
	var shown []*Variant
	for i := range r.Variants {
		if v := &r.Variants[i]; v.Compared && v.Summaries[TestError].Runs > 0 {
			shown = append(shown, v)
		}
	}
	if len(shown) > shownVariants {
		shown = slices.Delete(shown, shownVariants/2, len(shown)-shownVariants/2)
	}
	return shown
}

// sheetOf lays out each sample as a row of images, in the data's own range of intensities.
func sheetOf(name, title string, schema *feature.Schema, shape feature.Image, samples []sample) (Sheet, error) {
	sheet := Sheet{Name: name, Title: title, Width: shape.Width, Height: shape.Height, Channels: shape.Channels}
	for _, s := range samples {
		raw, err := schema.Inverse(s.values)
		if err != nil {
			return sheet, err
		}
		row := SheetRow{Label: s.name}
		for i := range raw.Len() {
			image := make([]float32, shape.Size())
			for pixel := range image {
				image[pixel] = float32(min(1, max(0, raw.Number(i, pixel)/cmp.Or(shape.Max, 1))))
			}
			row.Images = append(row.Images, image)
		}
		sheet.Rows = append(sheet.Rows, row)
	}
	return sheet, nil
}

// tableOf lists each row above its reconstructions, in the data's own units.
func tableOf(name, title string, schema *feature.Schema, samples []sample) (Table, error) {
	columns := schema.Names(feature.Input)
	t := Table{Name: name, Title: title, Header: append([]string{"row", "source"}, columns[:min(shownColumns, len(columns))]...)}
	if len(columns) > shownColumns {
		t.Note = fmt.Sprintf("The first %d of %d columns.", shownColumns, len(columns))
	}
	width := schema.Width()
	for row := range len(samples[0].values) / width {
		for _, s := range samples {
			raw, err := schema.Inverse(s.values[row*width:][:width])
			if err != nil {
				return t, err
			}
			cells := []string{fmt.Sprint(row + 1), s.name}
			for column, input := range schema.Inputs()[:len(t.Header)-len(cells)] {
				if input.Kind == feature.Number {
					cells = append(cells, number(raw.Number(0, column)))
				} else {
					cells = append(cells, raw.Text(0, column))
				}
			}
			t.Rows = append(t.Rows, cells)
		}
	}
	return t, nil
}
