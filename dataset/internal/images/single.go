package images

import (
	"fmt"
	"image"
	"image/color"
	"io"
	"os"

	"github.com/evoae/evoae/dataset/internal/format"
)

// ReadFile returns an image file at its own size, upright.
func ReadFile(path string) (im image.Image, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	if err := format.Guard(func() (err error) { im, err = decode(file); return err }); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return im, nil
}

func decode(r io.ReadSeeker) (image.Image, error) {
	h, err := readHeader(r)
	if err == nil {
		err = new(set).checkSize(h.size)
	}
	if err == nil {
		_, err = r.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, err
	}
	im, _, err := image.Decode(r)
	if err != nil {
		return nil, errNoImage(err)
	}
	return turned{im, h.turn}, nil
}

// turned shows a stored image upright.
type turned struct {
	image.Image
	turn orientation
}

func (t turned) Bounds() image.Rectangle {
	return image.Rectangle{Max: t.turn.size(t.Image.Bounds().Size())}
}

func (t turned) At(x, y int) color.Color {
	stored := t.Image.Bounds()
	at := t.turn.stored(image.Pt(x, y), stored.Size()).Add(stored.Min)
	return t.Image.At(at.X, at.Y)
}
