package report

import (
	"cmp"
	"fmt"
	"math"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// denoiserPage shows random images with noise added and removed. A denoiser's codes and scores say nothing.
func (r *Model) denoiserPage() *page {
	const deviation = 0.1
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
	pixels := r.brightness(rows)
	p.add(section{Title: "Noise removed", Pictures: []picture{{Title: "Random images", Figure: sheet(shape, rows,
		version{"original", func(row shownRow) []float32 { return pixels(row.scaled) }},
		version{"with noise", func(row shownRow) []float32 { return pixels(row.noisy) }},
		version{"cleaned", func(row shownRow) []float32 { return pixels(row.output) }},
	)}}})
	p.add(r.trainingSection())
	return p
}
