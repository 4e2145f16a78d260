package evoae

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
)

// Reason is a column that made a row unusual or, for an anomaly model of images, a Finding.
type Reason struct {
	Column string `json:"column"`
	// Pixel says where in an image the column lies, as in "row 3, column 14, red".
	Pixel string `json:"pixel,omitempty"`
	// Seen is the row's value, or "" if it is missing. Expected is the value
	// that would fit the row's other columns.
	Seen     string `json:"seen"`
	Expected string `json:"expected"`
	// Excess is how much lower the score would be with the expected value.
	Excess float64 `json:"excess"`
	// Finding, if not empty, says what is wrong with an image, as in "defect" or "blurred frame".
	// Pixel is then the peak of its heat map, or empty if the whole frame is unusual, and Excess its score.
	Finding string `json:"finding,omitempty"`
}

// String gives the reason as in "pressure is 9.7, expected 2.1".
func (r Reason) String() string {
	if r.Finding != "" {
		return strings.TrimSuffix(r.Finding+" around "+r.Pixel, " around ")
	}
	name := r.Column
	if r.Pixel != "" {
		name += " (" + r.Pixel + ")"
	}
	return name + " is " + cmp.Or(r.Seen, "missing") + ", expected " + r.Expected
}

// Explanation joins the reasons into one line.
func (s Score) Explanation() string {
	parts := make([]string, len(s.Reasons))
	for i, reason := range s.Reasons {
		parts[i] = reason.String()
	}
	return strings.Join(parts, "; ")
}

// newReason leaves Seen to its caller.
func newReason(m *model.Model, blame anomaly.Blame) Reason {
	c := &m.Schema.Inputs()[blame.Input]
	return Reason{Column: c.Name, Pixel: placeInImage(m.Schema.Image, blame.Input), Expected: spell(m, c, blame.Expected), Excess: blame.Excess}
}

func placeInImage(im *feature.Image, input int) string {
	if im == nil {
		return ""
	}
	pixel, channel := input/im.Channels, input%im.Channels
	place := fmt.Sprintf("row %d, column %d", pixel/im.Width+1, pixel%im.Width+1)
	switch im.Channels {
	case 1:
		return place
	case 3:
		return place + []string{", red", ", green", ", blue"}[channel]
	}
	return fmt.Sprintf("%s, channel %d", place, channel+1)
}

// spell gives an estimate of a column in a scaled row, without false precision.
func spell(m *model.Model, c *feature.Column, row []float32) string {
	if c.Kind != feature.Number {
		return c.Format(row)
	}
	if c.Whole {
		return cells.FormatNumber(math.Round(c.Raw(row)) + 0)
	}
	return spellNumber(m, c, c.Raw(row))
}

// spellNumber rounds to about a thousandth of the column's training range, or of the value on a logarithmic scale.
func spellNumber(m *model.Model, c *feature.Column, value float64) string {
	calibration := m.Calibration
	span := float64(calibration.High[c.Start]-calibration.Low[c.Start]) * c.Scale
	if c.Log > 0 {
		span = math.Abs(value) + c.Log
	}
	if span <= 0 {
		return fmt.Sprintf("%.7g", value)
	}
	digits := 3 - int(math.Floor(math.Log10(span)))
	if digits < 0 {
		return cells.FormatNumber(math.Round(value/math.Pow10(-digits))*math.Pow10(-digits) + 0)
	}
	return cells.FormatNumber(math.Round(value*math.Pow10(digits))/math.Pow10(digits) + 0)
}
