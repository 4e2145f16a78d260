package anomaly

import (
	"cmp"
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
	m := kernel.View(kernel.Resize(&room.pixels, im.Height*im.Width), im.Height, im.Width)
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

// heat adds to each pixel the surprise that a check of this part alone would
// have at the window around it. At the edges, the nearest window counts.
func (p *patches) heat(dst []float32, row int, weight float32, c *model.Check) {
	means, whole := p.windows(row)
	for i := range dst {
		y, x := min(max(i/p.schema.Image.Width-p.Side/2, 0), means.Rows-1), min(max(i%p.schema.Image.Width-p.Side/2, 0), means.Cols-1)
		if value := weight * (p.level(means.At(y, x)) - whole); value > c.Tail.Scores[0] {
			dst[i] += float32(max(surpriseAt(c, value), 0))
		}
	}
}

// HeatMap returns how far each pixel of a row stands out, which is 0 where it is
// as usual. The rows must be images. The result lasts until the next call.
func (b *Batch) HeatMap(row int) []float32 {
	im, d := b.scorer.model.Schema.Image, b.scorer.model.Calibration.Detector
	heat := kernel.Resize(&b.patchRoom.heat, im.Height*im.Width)
	if clear(heat); !b.scorer.model.HasPatches() {
		for i, excess := range b.Excesses(row) {
			heat[i/im.Channels] += max(excess, 0)
		}
		return heat
	}
	if _, local := b.Finding(row); !local {
		kernel.Clamp(heat, b.Scores[row], b.Scores[row])
	}
	for i := range d.Checks {
		if p, weight := b.windowsOf(&d.Checks[i]); p != nil {
			p.heat(heat, row, weight, &d.Checks[i])
		}
	}
	return heat
}

// Finding names the check that sets a row's score, and says whether it looks at
// windows. The model must have a detector.
func (b *Batch) Finding(row int) (name string, local bool) {
	c := slices.MaxFunc(b.scorer.model.Calibration.Detector.Checks, func(x, y model.Check) int {
		return cmp.Compare(surprise(&x, b.values, row), surprise(&y, b.values, row))
	})
	p, _ := b.windowsOf(&c)
	return c.Name, p != nil
}

// windowsOf returns a check's first part with its weight, if that looks at windows, or nil.
func (b *Batch) windowsOf(c *model.Check) (*patches, float32) {
	first := max(slices.IndexFunc(c.Weights, func(w float32) bool { return w != 0 }), 0)
	if p, ok := b.parts[first].(*patches); ok && p.Side > 0 {
		return p, c.Weights[first]
	}
	return nil, 0
}
