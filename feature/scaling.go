package feature

import (
	"math"
	"strings"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
)

const (
	scaleStandard = "standard"
	scaleMinMax   = "minmax"
	scaleNone     = "none"
	scaleImage    = "image"
)

type scaling struct {
	name            string
	offset, divisor float64 // for every column, unless the name asks for statistics
	findLogs        bool
}

func parseScaling(text string, images bool) (scaling, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	switch name {
	case "", "auto":
		if images {
			return scaling{name: scaleImage}, nil
		}
		return scaling{name: scaleStandard, findLogs: true}, nil
	case scaleStandard, scaleMinMax, scaleNone:
		return scaling{name: name, divisor: 1}, nil
	}
	if divisor, ok := cells.ParseNumber(name); ok && divisor > 0 && kernel.Finite(divisor) {
		return scaling{name: cells.FormatNumber(divisor), divisor: divisor}, nil
	}
	return scaling{}, optionErrorf("`scale=%s`: want auto, standard, minmax, none or a positive number to divide by", cells.Quote(text))
}

func (f *fitter) scaleNumbers(scaling scaling) {
	if scaling.name == scaleImage {
		scaling.offset, scaling.divisor = f.pixelRange()
		f.schema.Image.Max = scaling.offset + scaling.divisor
	}
	f.schema.Scale, f.schema.Unit = scaling.name, true
	for i := range f.schema.Columns {
		c := &f.schema.Columns[i]
		if notNumberInput(*c) {
			continue
		}
		s := &f.surveys[i]
		c.Offset, c.Scale = scaling.of(s)
		c.Fill, c.Constant = s.mean(), s.constant()
		c.NonNegative, c.NonPositive = s.min() >= 0, s.min() < 0 && s.max() <= 0
		if scaling.name == scaleStandard || s.min() < c.Offset || s.max()-c.Offset > c.Scale {
			f.schema.Unit = false
		}
		f.fitLog(i, scaling.findLogs)
	}
}

func (sc scaling) of(s *survey) (offset, scale float64) {
	switch {
	case sc.name != scaleStandard && sc.name != scaleMinMax:
		return sc.offset, sc.divisor
	case s.constant():
		return s.min(), 1
	case sc.name == scaleMinMax:
		return s.min(), s.max() - s.min()
	}
	return s.mean(), s.deviation()
}

// pixelRange returns the scaling that takes all pixels to [0, 1] together.
func (f *fitter) pixelRange() (offset, divisor float64) {
	low, high := 0.0, math.Inf(-1)
	for i, c := range f.schema.Columns {
		if !notNumberInput(c) {
			low, high = min(low, f.surveys[i].min()), max(high, f.surveys[i].max())
		}
	}
	switch known := f.schema.Image.Max; {
	case high <= known && known > 0:
		high = known
	case high <= 1 && (high > 0.1 || high <= low):
		high = 1
	case high > 200 && high < 255:
		high = 255
	}
	return low, high - low
}
