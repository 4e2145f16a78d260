package evoae

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/opaque"
)

// Denoises reports whether the model was trained with the task "denoise". Such
// a model takes images of any size, in [Model.Denoise] and in [Model.Reconstruct].
func (m *Model) Denoises() bool {
	return m.check() == nil && m.data().Training.Task == model.Denoise && m.Schema().Image != nil
}

// Denoise removes the noise from an image of any size, on all cores. The result
// is grey if the model is, and has 16 bits a channel if both the image and the
// training images do. What was transparent becomes white.
func (m *Model) Denoise(noisy image.Image) (image.Image, error) {
	if !m.Denoises() {
		return nil, errors.New("the model does not remove noise; train one with `task=denoise`")
	}
	trained, pixel, area := m.Schema().Image, &m.Schema().Inputs()[0], noisy.Bounds()
	channels := trained.Channels
	if channels != 1 && channels != 3 {
		return nil, fmt.Errorf("the model takes images of %d channels, which image files do not have", channels)
	}
	// As in training, values of 16 bits count as they are, and others as shares of white.
	white, deep := trained.Max, trained.Max > math.MaxUint8 && hasSixteenBits(noisy)
	if deep {
		white = math.MaxUint16
	}
	from, to := image.NewRGBA64(area), newCanvas(area, channels, deep)
	draw.Draw(from, area, image.White, image.Point{}, draw.Src)
	draw.Draw(from, area, noisy, area.Min, draw.Over)
	place := func(at int) (x, y int) { return area.Min.X + at/channels%area.Dx(), area.Min.Y + at/channels/area.Dx() }
	read := func(at int, values []float32) {
		for x, y := place(at); len(values) > 0; x, values = x+1, values[channels:] {
			c := from.RGBA64At(x, y)
			if channels == 1 {
				c.R = color.Gray16Model.Convert(c).(color.Gray16).Y
			}
			for k, v := range []uint16{c.R, c.G, c.B}[:channels] {
				values[k] = float32(pixel.Scaled(float64(v) * white / math.MaxUint16))
			}
		}
	}
	levels := math.MaxUint8
	if deep {
		levels = math.MaxUint16
	}
	level := func(v float32) uint16 {
		return uint16(math.Round(min(max(pixel.Unscaled(float64(v))/white, 0), 1)*float64(levels))) * uint16(math.MaxUint16/levels)
	}
	write := func(at int, values []float32) {
		for x, y := place(at); len(values) > 0; x, values = x+1, values[channels:] {
			to.SetRGBA64(x, y, color.RGBA64{level(values[0]), level(values[channels/2]), level(values[channels-1]), math.MaxUint16})
		}
	}
	return to, m.runner().Denoise(1, area.Dy(), area.Dx(), read, write)
}

func hasSixteenBits(im image.Image) bool {
	kind := im.ColorModel()
	return kind == color.Gray16Model || kind == color.RGBA64Model || kind == color.NRGBA64Model
}

func newCanvas(area image.Rectangle, channels int, deep bool) draw.RGBA64Image {
	switch {
	case channels == 1 && deep:
		return image.NewGray16(area)
	case channels == 1:
		return image.NewGray(area)
	case deep:
		return image.NewRGBA64(area)
	}
	return image.NewRGBA(area)
}

// needsResizing reports whether a denoiser gets images that differ from its own in size alone.
func (m *Model) needsResizing(t *feature.Table) bool {
	given, own := t.Image(), m.Schema().Image
	return m.Denoises() && given != nil && given.Channels == own.Channels && (given.Height != own.Height || given.Width != own.Width)
}

func (m *Model) denoiseTable(t *feature.Table) (*feature.Table, error) {
	g, shape, pixel := opaque.Open(t), *t.Image(), &m.Schema().Inputs()[0]
	raw, row := make([]float32, t.Len()*shape.Size()), make([]float64, len(g.Header))
	for i := range t.Len() {
		b, r := g.Locate(i)
		for k, v := range b.Row(r, row)[:shape.Size()] {
			if raw[i*shape.Size()+k] = float32(v); !(math.Abs(v) < feature.MaxScaled) {
				return nil, fmt.Errorf("%s: a pixel is missing or out of range", g.WhereCell(i, k))
			}
		}
	}
	if err := m.Schema().CheckPixelRows(raw); err != nil {
		return nil, err
	}
	clean := make([]float32, len(raw))
	err := m.runner().Denoise(t.Len(), shape.Height, shape.Width, func(at int, values []float32) {
		for i := range values {
			values[i] = float32(pixel.Scaled(float64(raw[at+i])))
		}
	}, func(at int, values []float32) {
		for i, v := range values {
			clean[at+i] = float32(pixel.Unscaled(float64(v)))
		}
	})
	if err != nil {
		return nil, err
	}
	shape.Max = m.Schema().Image.Max
	return feature.FromImages(clean, shape)
}
