package cli

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cli/terminal"
)

var errNotImages = usageError{errors.New("--show draws images, and these rows are not images")}

// showReconstructions draws the first images of a table beside what the model makes of them.
func showReconstructions(w io.Writer, model *evoae.Model, table *feature.Table) error {
	const mostImages, bands = 10, 3
	shape := model.Schema().Image
	if shape == nil {
		return errNotImages
	}
	table = table.Slice(0, min(table.Len(), mostImages))
	rebuilt, err := model.Reconstruct(table)
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "Each original stands to the left of its reconstruction.")
	if err := terminal.Pairs(w, pictures(table, *shape), pictures(rebuilt, *shape), bands); err != nil {
		return err
	}
	_, err = fmt.Fprintln(w)
	return err
}

func pictures(table *feature.Table, shape feature.Image) []image.Image {
	var images []image.Image
	for row := range table.Len() {
		picture := image.NewRGBA(image.Rect(0, 0, shape.Width, shape.Height))
		for pixel := range shape.Width * shape.Height {
			level := func(channel int) uint8 {
				return uint8(255 * min(1, max(0, table.Number(row, pixel*shape.Channels+channel%shape.Channels)/shape.Max)))
			}
			picture.Set(pixel%shape.Width, pixel/shape.Width, color.RGBA{level(0), level(1), level(2), 255})
		}
		images = append(images, picture)
	}
	return images
}
