package report

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/setting"
	"github.com/evoae/evoae/report/internal/figure"
)

func (r *Model) trainingSection() section {
	const mostStages = 8
	training := r.about.Training
	s := section{Title: "Training", Tables: []table{r.layerTable()}}
	s.Note = fmt.Sprintf("Trained on %s rows.", cells.Thousands(training.Rows))
	for _, note := range training.Notes {
		s.Points = append(s.Points, setting.Phrase(note, setting.Flag))
	}
	steps := "generations"
	if training.Method == "adam" || training.Method == "auto" && (training.Task != "anomaly" || r.runner().Model().HasPatches()) {
		steps = "gradient steps"
	}
	stages := groupBy(training.Curve, func(p evoae.CurvePoint) string { return strconv.Itoa(p.Stage) })
	for i, stage := range stages[:min(len(stages), mostStages)] {
		title := "Learning curve"
		if len(stages) > 1 {
			title += fmt.Sprintf(", stage %d of %d", i+1, len(stages))
		}
		s.Pictures = append(s.Pictures, picture{Title: title, Figure: learningCurve(stage, steps, cmp.Or(training.Loss, "loss"))})
	}
	return s
}

func learningCurve(points []evoae.CurvePoint, steps, loss string) figure.Figure {
	trained, heldOut := figure.Series{Name: "training rows"}, figure.Series{Name: "held-out rows", Style: 1}
	for _, p := range points {
		trained.X, trained.Y = append(trained.X, float64(p.Generation)), append(trained.Y, p.Loss)
		if p.HeldOut != 0 {
			heldOut.X, heldOut.Y = append(heldOut.X, float64(p.Generation)), append(heldOut.Y, p.HeldOut)
		}
	}
	return figure.Lines(figure.Axis{Label: steps}, figure.Axis{Label: loss, LogFrom: 8}, []figure.Series{trained, heldOut})
}

func (r *Model) layerTable() table {
	t := table{Title: "Layers", Header: []string{"layer", "operation", "inputs", "outputs", "activation", "weights", "not zero"}}
	if r.about.Members > 1 {
		t.Note = fmt.Sprintf("The first of %d networks. It gives the codes and reconstructions, and all give the score.", r.about.Members)
	}
	for _, l := range r.about.Layers {
		if weights, density := cells.Thousands(l.Weights), percent(l.Density); l.Member == 0 {
			if l.Tied {
				weights = "tied"
			} else if l.Weights == 0 {
				density = "–"
			}
			t.Rows = append(t.Rows, []string{l.Name, l.Operation, cells.Thousands(l.Inputs), cells.Thousands(l.Outputs), l.Activation, weights, density})
		}
	}
	return t
}
