package figure

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// An Axis describes one side of a chart.
type Axis struct {
	Label string
	// LogFrom, if set, makes the scale logarithmic once the largest value is that
	// many times the smallest, and all are positive. It must be at least 5.
	LogFrom float64
	// Names, if set, names the positions 0, 1, 2...
	Names []string
}

// newPlot returns a styled plot of the given layers.
func newPlot(x, y Axis, layers ...plot.Plotter) *plot.Plot {
	p := plot.New()
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = rule, rule
	p.Add(grid)
	p.Add(layers...)
	x.apply(&p.X, width-60, (width-60)/vg.Length(max(len(x.Names), 1)))
	y.apply(&p.Y, chartHeight-40, 0.45*width)
	p.Y.Label.Padding, p.X.Label.Padding = 6, 2
	return p
}

func (a Axis) apply(axis *plot.Axis, labelRoom, nameRoom vg.Length) {
	axis.Label.Text = fit(a.Label, labelRoom)
	axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = textStyle().Font, ink
	axis.Tick.Label.Font, axis.Tick.Label.Color = textStyle().Font, ink
	axis.Tick.Length, axis.Padding = 4, 0

	switch {
	case len(a.Names) > 0:
		ticks := make(plot.ConstantTicks, len(a.Names))
		for i, name := range a.Names {
			ticks[i] = plot.Tick{Value: float64(i), Label: fit(name, nameRoom)}
		}
		axis.Min, axis.Max, axis.Tick.Marker = -0.5, float64(len(ticks))-0.5, ticks
	case a.LogFrom > 0 && axis.Min > 0 && axis.Max >= a.LogFrom*axis.Min:
		pad := math.Pow(axis.Max, 0.03) / math.Pow(axis.Min, 0.03) // Their ratio may overflow.
		axis.Min, axis.Max = max(axis.Min/pad, math.SmallestNonzeroFloat64), axis.Max*pad
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	default:
		axis.Min, axis.Max = padded(axis.Min, axis.Max)
		axis.Tick.Marker = plot.TickerFunc(linearTicks)
	}
}

// padded widens a range a little, but not across zero.
func padded(low, high float64) (float64, float64) {
	if low > high || low == 0 && high == 0 {
		return 0, 1
	}
	pad := 0.03 * (high - low)
	if size := max(math.Abs(low), math.Abs(high)); high-low < 1e-5*size {
		pad = 0.05 * size
	}
	if low >= 0 {
		return max(0, low-pad), high + pad
	}
	return low - pad, high + pad
}

// linearTicks marks up to seven multiples of 1, 2 or 5 times a power of ten.
func linearTicks(low, high float64) []plot.Tick {
	power := math.Pow(10, math.Floor(math.Log10((high-low)/7)))
	step := power
	for _, factor := range []float64{2, 5, 10} {
		if (high-low)/step >= 7 {
			step = factor * power
		}
	}
	var ticks []plot.Tick
	for i := math.Ceil(low / step); i*step <= high; i++ {
		ticks = append(ticks, tick(i*step, high))
	}
	return ticks
}

// logTicks marks 1, 2 and 5 over few decades, and some powers of ten over many.
func logTicks(low, high float64) []plot.Tick {
	decades := math.Log10(high) - math.Log10(low)
	factors := []float64{1}
	if decades < 2.2 {
		factors = []float64{1, 2, 5}
	}
	var ticks []plot.Tick
	for e := math.Floor(math.Log10(low)); e <= math.Log10(high); e += math.Ceil(decades / 6.5) {
		for _, factor := range factors {
			if value := factor * math.Pow(10, e); low <= value && value <= high {
				ticks = append(ticks, tick(value, high))
			}
		}
	}
	return ticks
}

// tick writes thousands as k on an axis that goes up to high.
func tick(value, high float64) plot.Tick {
	shown, suffix := value, ""
	switch size := math.Abs(value); {
	case size == 0:
		shown = 0 // not -0
	case size >= 1e9:
	case size >= 1e6:
		shown, suffix = value/1e6, "M"
	case size >= 1e3 && high >= 1e4:
		shown, suffix = value/1e3, "k"
	}
	return plot.Tick{Value: value, Label: strconv.FormatFloat(shown, 'g', 7, 64) + suffix}
}

func finite(values ...float64) bool {
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return false
		}
	}
	return true
}

func finitePoints(x, y []float64) plotter.XYs {
	var points plotter.XYs
	for i := range min(len(x), len(y)) {
		if finite(x[i], y[i]) {
			points = append(points, plotter.XY{X: x[i], Y: y[i]})
		}
	}
	return points
}
