package figure

import (
	"math"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Channel is one quantity over time, as the range of its values in each short interval.
type Channel struct {
	Axis Axis
	// Low and High are NaN for an interval without values.
	Low, High []float64
	// Usual, if not nil, is drawn as a dashed line.
	Usual []float64
	// Mark, if not zero, is drawn as a dashed level.
	Mark float64
}

// A Time is the axis that channels share: intervals of Step from Start, in seconds since 1970 if Dated.
type Time struct {
	Start, Step float64
	Dated       bool
	// Joined is the most intervals that a line crosses without a value.
	Joined int
	// Shaded lists stretches by their two ends.
	Shaded [][2]float64
}

// Timeline draws channels one below the other.
func Timeline(t Time, channels []Channel) Figure {
	const channelHeight = 95
	plots := make([][]*plot.Plot, len(channels))
	for i, s := range channels {
		var layers []plot.Plotter
		for _, line := range t.lines(s) {
			layers = append(layers, &plotter.Line{XYs: line, LineStyle: draw.LineStyle{Color: colorOf(0), Width: 0.8}})
		}
		end := t.Start + t.Step*float64(len(s.Low))
		style := draw.LineStyle{Color: ink, Width: 0.7, Dashes: []vg.Length{3, 2}}
		for _, line := range t.lines(Channel{Low: s.Usual, High: s.Usual}) {
			layers = append(layers, &plotter.Line{XYs: line, LineStyle: style})
		}
		if s.Mark != 0 {
			layers = append(layers, &plotter.Line{XYs: plotter.XYs{{X: t.Start, Y: s.Mark}, {X: end, Y: s.Mark}}, LineStyle: style})
		}
		p := newPlot(Axis{}, Axis{LogFrom: s.Axis.LogFrom}, append(layers, shading(t.Shaded))...)
		p.Title.Text, p.Title.TextStyle.Font, p.Title.TextStyle.Color, p.Title.Padding = fit(s.Axis.Label, width-80), textStyle().Font, ink, 1
		p.X.Min, p.X.Max, p.Y.Tick.Marker = t.Start, end, fewTicks{p.Y.Tick.Marker}
		if p.X.Tick.Marker = plot.TickerFunc(linearTicks); t.Dated {
			p.X.Tick.Marker = plot.TickerFunc(timeTicks)
		}
		plots[i] = []*plot.Plot{p}
	}
	return Figure{height: channelHeight * vg.Length(len(channels)), draw: func(c draw.Canvas) {
		for i, canvases := range plot.Align(plots, draw.Tiles{Rows: len(plots), Cols: 1, PadY: 9}, c) {
			plots[i][0].Draw(canvases[0])
		}
	}}
}

// lines runs through the lowest and highest value of each interval, so that no spike is lost. It breaks at a pause.
func (t Time) lines(s Channel) (lines []plotter.XYs) {
	last := math.MinInt / 2
	for i, low := range s.Low {
		if !finite(low, s.High[i]) {
			continue
		}
		if i-last > t.Joined {
			lines = append(lines, nil)
		}
		line, x := &lines[len(lines)-1], t.Start+t.Step*(float64(i)+0.5)
		first, second := low, s.High[i]
		if n := len(*line); n > 0 && (*line)[n-1].Y > (first+second)/2 {
			first, second = second, first
		}
		*line, last = append(*line, plotter.XY{X: x, Y: first}, plotter.XY{X: x, Y: second}), i
	}
	return lines
}

// shading is wide enough to see however short a stretch is.
type shading [][2]float64

func (s shading) Plot(c draw.Canvas, p *plot.Plot) {
	const leastWidth = 3
	toX, _ := p.Transforms(&c)
	c.SetColor(faded(colorOf(1), 0x58))
	for _, ends := range s {
		from, to := toX(ends[0]), toX(ends[1])
		pad := max(0, leastWidth-(to-from)) / 2
		c.Fill(vg.Rectangle{Min: vg.Point{X: from - pad, Y: c.Min.Y}, Max: vg.Point{X: to + pad, Y: c.Max.Y}}.Path())
	}
}

// fewTicks keeps as many ticks as fit beside a channel.
type fewTicks struct{ plot.Ticker }

func (f fewTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	all := f.Ticker.Ticks(low, high)
	for i := 0; i < len(all); i += (len(all) + 2) / 3 {
		ticks = append(ticks, all[i])
	}
	return ticks
}

// timeTicks marks a few round times.
func timeTicks(low, high float64) (ticks []plot.Tick) {
	const minute, hour, day, month, most = 60, 3600, 86400, 30.436875 * 86400, 4
	step, layout := math.Ceil((high-low)/most/(12*month))*12*month, "2006"
	for _, s := range []struct {
		layout string
		steps  []float64
	}{
		{"Jan 2006", []float64{6 * month, 3 * month, 2 * month, month}},
		{"2 Jan 2006", []float64{14 * day, 7 * day, 4 * day, 2 * day, day}},
		{"2 Jan 15:04", []float64{12 * hour, 6 * hour, 3 * hour, hour, 30 * minute, 15 * minute, 5 * minute, 2 * minute, minute}},
		{time.TimeOnly, []float64{30, 15, 5, 2, 1}},
	} {
		for _, shorter := range s.steps {
			if (high-low)/shorter <= most {
				step, layout = shorter, s.layout
			}
		}
	}
	for i := math.Floor(low / step); (i-2)*step <= high; i++ {
		at := time.Unix(int64(i*step), 0).UTC()
		if step >= month {
			at = time.Unix(0, 0).UTC().AddDate(0, int(i*math.Round(step/month)), 0)
		}
		if x := float64(at.Unix()); low <= x && x <= high {
			ticks = append(ticks, plot.Tick{Value: x, Label: at.Format(layout)})
		}
	}
	return ticks
}
