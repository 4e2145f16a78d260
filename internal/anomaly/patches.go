package anomaly

import (
	"math"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// patches scores by a [model.Patches].
type patches struct {
	*model.Patches
	*reconstruction
	room *patchRoom
}

// patchRoom is the memory that a batch's patches share.
type patchRoom struct{ values, steps, pixels, columns, windows, heat []float32 }

// measure returns a row's measure as an image of one channel.
func (p *patches) measure(row int) kernel.Matrix {
	im, room, values := p.schema.Image, p.room, p.rows.Row(row)
	m := kernel.Reshape(&room.pixels, im.Height, im.Width)
	switch line := im.Width * im.Channels; p.Measure {
	case model.Error:
		values = p.output[row*len(values):][:len(values)] // which scoring has left squared
	case model.Contrast:
		n := len(values) - line
		clear(kernel.Resize(&room.values, len(values)))
		for _, step := range []int{im.Channels, line} {
			kernel.Combine(kernel.Resize(&room.steps, n), 1, values[:n], -1, values[step:][:n])
			kernel.MulAdd(room.values[:n], room.values[:n], 1, room.steps, room.steps)
		}
		values, m.Rows, m.Cols = room.values, m.Rows-1, m.Cols-1
	}
	for i := range m.Data {
		var sum float32
		for _, v := range values[i*im.Channels:][:im.Channels] {
			sum += v
		}
		m.Data[i] = sum / float32(im.Channels)
	}
	return m
}

// windows returns the mean measure of each window, by its top left pixel, and the whole image's level.
func (p *patches) windows(row int) (means kernel.Matrix, whole float32) {
	m, sum := p.measure(row), 0.0
	for y := range m.Rows {
		for _, v := range m.Row(y) {
			sum += float64(v)
		}
	}
	if whole = p.level(float32(sum / float64(m.Rows*m.Cols))); p.Side == 0 {
		return means, whole
	}
	means = kernel.Matrix{Rows: m.Rows - p.Side + 1, Cols: m.Cols - p.Side + 1, RowStride: m.RowStride, ColStride: 1}
	columns := kernel.Resize(&p.room.columns, means.Rows*m.RowStride)
	means.Data = kernel.Resize(&p.room.windows, len(columns)-p.Side+1)
	clear(columns)
	clear(means.Data)
	for y := range p.Side {
		kernel.Axpy(columns, 1, m.Data[y*m.RowStride:][:len(columns)])
	}
	for x := range p.Side {
		kernel.Axpy(means.Data, 1/float32(p.Side*p.Side), columns[x:][:len(means.Data)])
	}
	return means, whole
}

func (p *patches) level(mean float32) float32 {
	if p.Measure != model.Brightness {
		if !(mean < maxTerm) {
			mean = maxTerm
		}
		mean = float32(math.Log(model.PatchesFloor + float64(mean)))
	}
	if p.Low {
		return -mean
	}
	return mean
}

func (p *patches) score(dst []float32) {
	for row := range dst {
		means, whole := p.windows(row)
		if dst[row] = whole; p.Side == 0 {
			continue
		}
		least, most := means.Data[0], means.Data[0]
		for y := range means.Rows {
			least, most = min(least, slices.Min(means.Row(y))), max(most, slices.Max(means.Row(y)))
		}
		dst[row] = max(p.level(least), p.level(most)) - whole
	}
}

func (p *patches) local() bool { return p.Side > 0 }

// places gives each pixel the value of the window around it. At the edges, the nearest window counts.
func (p *patches) places(row int) []float32 {
	im := p.schema.Image
	means, whole := p.windows(row)
	values := kernel.Resize(&p.room.pixels, im.Height*im.Width)
	for i := range values {
		y, x := min(max(i/im.Width-p.Side/2, 0), means.Rows-1), min(max(i%im.Width-p.Side/2, 0), means.Cols-1)
		values[i] = p.level(means.At(y, x)) - whole
	}
	return values
}
