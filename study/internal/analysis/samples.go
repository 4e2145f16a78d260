package analysis

import (
	"cmp"
	"fmt"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/study/results"
)

// A Sample is some rows of a model's input columns, in the data's own units, under a name.
type Sample struct {
	Name string
	Rows *feature.Table
}

// Inputs returns the columns of rows that a model rebuilds, as it lays them out.
func Inputs(schema *feature.Schema, rows *feature.Table) (*feature.Table, error) {
	scaled, err := schema.Transform(rows)
	if err != nil {
		return nil, err
	}
	return schema.Inverse(scaled.Values)
}

// SheetOf lays out each sample as a row of images, in the data's own range of intensities.
func SheetOf(name, title string, shape feature.Image, samples []Sample) results.Sheet {
	sheet := results.Sheet{Name: name, Title: title, Width: shape.Width, Height: shape.Height, Channels: shape.Channels}
	for _, s := range samples {
		row := results.SheetRow{Label: s.Name}
		for i := range s.Rows.Len() {
			image := make([]float32, shape.Size())
			for pixel := range image {
				image[pixel] = float32(min(1, max(0, s.Rows.Number(i, pixel)/cmp.Or(shape.Max, 1))))
			}
			row.Images = append(row.Images, image)
		}
		sheet.Rows = append(sheet.Rows, row)
	}
	return sheet
}

// TableOf lists each row of the first sample above the same row of the others.
func TableOf(name, title string, schema *feature.Schema, samples []Sample) results.Table {
	const mostColumns = 10
	names := schema.Names(feature.Input)
	shown := min(mostColumns, len(names))
	t := results.Table{Name: name, Title: title, Header: append([]string{"row", "source"}, names[:shown]...)}
	if shown < len(names) {
		t.Note = fmt.Sprintf("The first %d of %d columns.", shown, len(names))
	}
	for row := range samples[0].Rows.Len() {
		for _, s := range samples {
			cells := []string{fmt.Sprint(row + 1), s.Name}
			for column, input := range schema.Inputs()[:shown] {
				if input.Kind == feature.Number {
					cells = append(cells, Number(s.Rows.Number(row, column)))
				} else {
					cells = append(cells, s.Rows.Text(row, column))
				}
			}
			t.Rows = append(t.Rows, cells)
		}
	}
	return t
}
