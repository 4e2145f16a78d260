package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/report/internal/figure"
)

// shape returns the size of the model's images, if it takes images.
func (r *Model) shape() (figure.Shape, bool) {
	image := r.model.Schema().Image
	if image == nil || image.Size() != r.about.Inputs {
		return figure.Shape{}, false
	}
	return figure.Shape{Width: image.Width, Height: image.Height, Channels: image.Channels}, true
}

// rebuild returns a table's scaled rows and their reconstructions.
func (r *Model) rebuild(t *feature.Table) (scaled, output [][]float32, err error) {
	scaled, output = make([][]float32, t.Len()), make([][]float32, t.Len())
	return scaled, output, r.runner().EachBlock(t, func(b *model.Block, first int) {
		rebuilt := b.Reconstruct()
		for i := range b.Rows {
			scaled[first+i], output[first+i] = slices.Clone(b.Row(i)), slices.Clone(rebuilt[i*b.Width:][:b.Width])
		}
	})
}

func (r *Model) reconstructionSection() section {
	s := section{Title: "Reconstructions", Note: "Errors are means per value, in scaled units. Gaps do not count."}
	if shape, ok := r.shape(); ok {
		s.Pictures = []picture{
			{Title: "Random images and their reconstructions", Figure: r.comparison(shape, r.examples.items())},
			r.pixelErrors(shape),
		}
	} else {
		s.Tables, s.Pictures = []table{r.exampleTable()}, []picture{r.columnErrorBars()}
	}
	return s
}

// A version is one way to draw a row, as pixels between 0 and 1.
type version struct {
	label  string
	pixels func(shownRow) []float32
}

// sheet draws the first rows side by side, each version in a strip of its own.
func sheet(shape figure.Shape, rows []shownRow, versions ...version) figure.Figure {
	const mostStrips = 6
	var strips []figure.Strip
	for part := range slices.Chunk(rows, shape.Columns()) {
		for _, v := range versions {
			strip := figure.Strip{Label: v.label}
			for _, row := range part {
				strip.Images = append(strip.Images, v.pixels(row))
			}
			strips = append(strips, strip)
		}
		if len(strips) >= mostStrips {
			break
		}
	}
	return figure.Grid(shape, strips)
}

// comparison is a sheet of originals, their reconstructions and any further versions.
func (r *Model) comparison(shape figure.Shape, rows []shownRow, more ...version) figure.Figure {
	pixels := r.brightness(rows)
	return sheet(shape, rows, append([]version{
		{"original", func(row shownRow) []float32 { return pixels(row.scaled) }},
		{"output", func(row shownRow) []float32 { return pixels(row.output) }},
	}, more...)...)
}

// heatImage returns a heat map as an image with so many channels.
func heatImage(heat []uint8, channels int) []float32 {
	pixels := make([]float32, len(heat)*channels)
	for i := range pixels {
		pixels[i] = float32(heat[i/channels]) / math.MaxUint8
	}
	return pixels
}

// brightness returns a function from scaled rows to pixels between 0 and 1,
// whatever the model's scaling. The rows tell the range where the schema does not.
func (r *Model) brightness(rows []shownRow) func(scaled []float32) []float32 {
	inputs := r.model.Schema().Inputs()
	black, white := 0.0, r.model.Schema().Image.Max
	for _, row := range rows {
		for i := range inputs {
			black, white = min(black, inputs[i].Raw(row.scaled)), max(white, inputs[i].Raw(row.scaled))
		}
	}
	return func(scaled []float32) []float32 {
		pixels := make([]float32, len(inputs))
		for i := range inputs {
			pixels[i] = float32((inputs[i].Raw(scaled) - black) / (white - black))
		}
		return pixels
	}
}

func (r *Model) pixelErrors(shape figure.Shape) picture {
	errors := make([]float32, shape.Width*shape.Height)
	for i := range errors {
		errors[i] = float32(r.errors[i*shape.Channels:][:shape.Channels].mean())
	}
	worst := slices.Max(errors)
	for i := range errors {
		errors[i] /= worst
	}
	shape.Channels = 1
	return picture{
		Title: "Error per pixel", Note: fmt.Sprintf("Black is no error, and white a mean squared error of %s.", number(float64(worst))),
		Figure: figure.Grid(shape, []figure.Strip{{Images: [][]float32{errors}}}),
	}
}

func (r *Model) columnErrorBars() picture {
	inputs := slices.Clone(r.model.Schema().Inputs())
	errorOf := func(c feature.Column) float64 { return r.errors[c.Start:][:c.Width].mean() }
	slices.SortStableFunc(inputs, func(a, b feature.Column) int { return cmp.Compare(errorOf(b), errorOf(a)) })
	p := picture{Title: "Error per column"}
	if len(inputs) > mostColumns {
		p.Note = fmt.Sprintf("The worst %d of %s columns.", mostColumns, cells.Thousands(len(inputs)))
	}
	var names []string
	var errors []float64
	for _, c := range inputs[:min(len(inputs), mostColumns)] {
		names, errors = append(names, c.Name), append(errors, errorOf(c))
	}
	p.Figure = figure.Bars(figure.Axis{Label: "mean squared error"}, names, errors)
	return p
}

func (r *Model) exampleTable() table {
	const shown = 3
	inputs, examples := r.model.Schema().Inputs(), r.examples.items()
	t := table{Title: "Random rows and their reconstructions", Header: []string{"column"}}
	if len(inputs) > mostColumns {
		t.Note = fmt.Sprintf("The first %d of %s columns.", mostColumns, cells.Thousands(len(inputs)))
	}
	for _, c := range inputs[:min(len(inputs), mostColumns)] {
		t.Rows = append(t.Rows, []string{clip(c.Name)})
	}
	for _, row := range examples[:min(len(examples), shown)] {
		t.Header = append(t.Header, row.where, "output")
		for i, cell := range row.cells {
			t.Rows[i] = append(t.Rows[i], cmp.Or(cell, "–"), estimate(&inputs[i], row.output))
		}
	}
	return t
}

// estimate spells a column of a reconstruction, to about a hundredth of its scale.
func estimate(c *feature.Column, row []float32) string {
	if c.Kind != feature.Number {
		return clip(c.Format(row))
	}
	decimals := max(0, 2-int(math.Floor(math.Log10(c.Unit(c.Raw(row))))))
	text := strconv.FormatFloat(c.Raw(row), 'f', decimals, 64)
	if strings.Trim(text, "-0.") == "" {
		return "0"
	}
	return text
}
