package report

import (
	"cmp"
	"fmt"
	"math"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/report/internal/figure"
)

// denoiserPage shows random images with noise added and removed. A denoiser's codes and scores say nothing.
func (r *Model) denoiserPage() *page {
	const deviation, shownSide = 0.1, 96
	shape, _ := r.shape()
	rows := r.examples.items()
	var before, after float64
	for i := range rows {
		row := &rows[i]
		row.noisy = make([]float32, len(row.scaled))
		kernel.Normal(row.noisy, random.NewKey(0).With(i))
		if kernel.Combine(row.noisy, deviation, row.noisy, 1, row.scaled); r.model.Schema().Unit {
			kernel.Clamp(row.noisy, 0, 1)
		}
		r.runner().Members()[0].Reconstruct(row.output, row.noisy)
		before, after = before+kernel.MSE.Sum(kernel.Linear, row.noisy, row.scaled), after+kernel.MSE.Sum(kernel.Linear, row.output, row.scaled)
	}
	decibels := func(sum float64) float64 { return -10 * math.Log10(sum/float64(len(rows)*r.about.Inputs)) }
	p := &page{
		Title: cmp.Or(r.options.Title, "Denoiser report"), Footer: "Made by evoae.",
		Facts: []fact{{"Rows", cells.Thousands(r.rows)}, {"Inputs", cells.Thousands(r.about.Inputs)}, {"Weights", cells.Thousands(r.about.Weights)}},
		Findings: []string{fmt.Sprintf("Noise of %g of the range, added to %s, leaves a peak signal-to-noise ratio of %.1f dB. The model raises it to %.1f dB.",
			deviation, cells.Counted(len(rows), "random image"), decibels(before), decibels(after))},
	}
	// A large image drawn small would hide its noise.
	part, brightness := figure.Shape{Width: min(shape.Width, shownSide), Height: min(shape.Height, shownSide), Channels: shape.Channels}, r.brightness(rows)
	middle := func(scaled []float32) (pixels []float32) {
		whole, top, left := brightness(scaled), (shape.Height-part.Height)/2, (shape.Width-part.Width)/2
		for y := range part.Height {
			pixels = append(pixels, whole[((top+y)*shape.Width+left)*shape.Channels:][:part.Width*part.Channels]...)
		}
		return pixels
	}
	images := picture{Title: "Random images", Figure: sheet(part, rows,
		version{"original", func(row shownRow) []float32 { return middle(row.scaled) }},
		version{"with noise", func(row shownRow) []float32 { return middle(row.noisy) }},
		version{"cleaned", func(row shownRow) []float32 { return middle(row.output) }},
	)}
	if part != shape {
		images.Note = fmt.Sprintf("The middle %d×%d pixels of each.", part.Width, part.Height)
	}
	p.add(section{Title: "Noise removed", Pictures: []picture{images}})
	p.add(r.trainingSection())
	return p
}
