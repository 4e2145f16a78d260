package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/cells"
)

func percent(share float64) string {
	return fmt.Sprintf("%.4g%%", 100*share)
}

func roundDuration(d time.Duration) time.Duration {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(100 * time.Millisecond)
	}
	return max(d.Round(time.Millisecond), time.Millisecond)
}

// describe returns a model's description, with the settings in its notes written as flags.
func describe(m *evoae.Model) evoae.Description {
	d := m.Describe()
	for i, note := range d.Training.Notes {
		d.Training.Notes[i] = withFlags(note)
	}
	return d
}

// describeNetwork gives a model's shape in a line, as in "64-32-64, 4,096 weights".
func describeNetwork(d evoae.Description) string {
	if d.Series != nil {
		return "autoencoders on windows of up to " + cells.Counted(slices.Max(d.Series.Windows), "row")
	}
	if d.Bytes > 0 && d.Weights == 0 {
		return fmt.Sprintf("codebooks for %s in %s", cells.Counted(d.Inputs, "value"), cells.Counted(d.Bytes, "byte"))
	}
	widths := []string{strconv.Itoa(d.Inputs)}
	for _, layer := range d.Layers {
		if half, _, _ := strings.Cut(layer.Name, "."); layer.Member == 0 && layer.Operation != "codebooks" && (half == "encoder" || half == "decoder") {
			widths = append(widths, strconv.Itoa(layer.Outputs))
		}
	}
	text := "network " + strings.Join(widths, "-")
	switch {
	case d.Layers[0].Operation != "convolution":
	case d.Code >= d.Inputs: // A denoiser has no narrow code.
		text = "convolutional network"
	default:
		text = fmt.Sprintf("convolutional network from %s values to a code of %s", cells.Thousands(d.Inputs), cells.Thousands(d.Code))
	}
	if d.Members > 1 {
		text += fmt.Sprintf(" and %d more", d.Members-1)
	}
	text += ", " + cells.Counted(d.Weights, "weight")
	if 100*d.ZeroWeights >= d.Weights {
		text += fmt.Sprintf(" (%.3g%% zero)", 100*float64(d.ZeroWeights)/float64(d.Weights))
	}
	if d.Bytes > 0 {
		text += ", code of " + cells.Counted(d.Bytes, "byte")
	}
	if d.Training.Task == "fill" {
		text = "a filler of gaps, and for codes a linear " + text
	}
	if len(d.Classes) > 0 {
		text += fmt.Sprintf(", classifier of %s classes", cells.Thousands(len(d.Classes)))
	}
	return text
}

func describeTraining(t evoae.Training) string {
	text := fmt.Sprintf("%s on %s: %s %.4g", t.Method, cells.Counted(t.Rows, "row"), t.Loss, t.BestLoss)
	switch {
	case t.Gradients > 0:
		text += " after " + cells.Counted(t.Gradients, "gradient")
	case t.Evaluations > 0:
		text += " after " + cells.Counted(t.Evaluations, "evaluation")
	}
	return text
}
