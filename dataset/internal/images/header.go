package images

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"io"
	"slices"
)

// A header is what the start of an image file says.
type header struct {
	size     image.Point // as shown
	turn     orientation
	channels int  // 1 if it is stored in grey, and otherwise 3
	deep     bool // it has 16 bits a channel
}

func readHeader(r io.ReadSeeker) (header, error) {
	var start bytes.Buffer
	config, kind, err := image.DecodeConfig(io.MultiReader(io.TeeReader(io.LimitReader(r, pngColourAt+1), &start), r))
	if err != nil {
		return header{}, errNoImage(err)
	}
	h := header{turn: readOrientation(r, kind), channels: 3}
	h.size = h.turn.size(image.Pt(config.Width, config.Height))
	h.deep = kind == "png" && start.Bytes()[pngDepthAt] == 16
	if isGrey(config.ColorModel) || kind == "png" && start.Bytes()[pngColourAt] == pngGreyWithAlpha {
		h.channels = 1
	}
	return h, nil
}

// Two bytes of a PNG file's first chunk. The decoder reports grey with alpha as colour.
const (
	pngDepthAt, pngColourAt = 24, 25
	pngGreyWithAlpha        = 4
)

func errNoImage(cause error) error { return fmt.Errorf("not a whole PNG or JPEG image: %w", cause) }

func isGrey(model color.Model) bool {
	if palette, ok := model.(color.Palette); ok {
		return !slices.ContainsFunc(palette, func(c color.Color) bool {
			r, g, b, _ := c.RGBA()
			return r != g || g != b
		})
	}
	return model == color.GrayModel || model == color.Gray16Model
}
