package cli

import (
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
)

// tileShape returns the tiles to cut from 8-bit image files that are too unequal or too
// large for a table. It is nil for other files, and leaves their faults to the usual reader.
func tileShape(files []dataset.ImageFile) *feature.Image {
	const usualSide = 64
	side, channels, sizes := usualSide, 1, map[image.Point]bool{}
	for _, f := range files {
		file, err := os.Open(f.Path)
		if err != nil {
			return nil
		}
		c, _, err := image.DecodeConfig(file)
		if _ = file.Close(); err != nil || c.ColorModel == color.Gray16Model || c.ColorModel == color.RGBA64Model || c.ColorModel == color.NRGBA64Model {
			return nil
		}
		if side, sizes[image.Pt(c.Width, c.Height)] = min(side, c.Width, c.Height), true; c.ColorModel != color.GrayModel {
			channels = 3
		}
	}
	for size := range sizes {
		if side > 0 && (len(sizes) > 1 || size.X*size.Y*channels > cells.MaxColumns) {
			return &feature.Image{Height: side, Width: side, Channels: channels, Max: 255}
		}
	}
	return nil
}

// readTiles cuts tiles from all over each file. A denoiser learns best at the resolution that it will work at.
func readTiles(cmd *cobra.Command, files []dataset.ImageFile, shape feature.Image) (*feature.Table, error) {
	const enoughValues = 30 << 20
	side, each := shape.Width, kernel.CeilDiv(enoughValues, len(files)*shape.Size())
	tile := image.NewRGBA(image.Rect(0, 0, side, side))
	var pixels []uint8
	for _, file := range files {
		im, err := file.Read()
		if err = cmp.Or(err, cmd.Context().Err()); err != nil {
			return nil, err
		}
		across, down := im.Bounds().Dx()/side, im.Bounds().Dy()/side
		for i, count := 0, min(each, across*down); i < count; i++ {
			at := cells.Spread(i, count, across*down)
			draw.Draw(tile, tile.Rect, image.White, image.Point{}, draw.Src)
			draw.Draw(tile, tile.Rect, im, image.Pt(at%across*side, at/across*side), draw.Over)
			for pixel := range slices.Chunk(tile.Pix, 4) {
				pixels = append(pixels, pixel[:shape.Channels]...)
			}
		}
	}
	notef(cmd, "learning from %s of %d×%[2]d pixels, cut from %s at full size", cells.Counted(len(pixels)/shape.Size(), "tile"), side, cells.Counted(len(files), "image"))
	return feature.FromImages(pixels, shape)
}

// readTrainingRows is readAll, or for a denoiser may be readTiles.
func (c *trainCommand) readTrainingRows(cmd *cobra.Command) (*feature.Table, error) {
	if c.config.Task == model.Denoise && c.options.ImageSize+c.from+c.validation == "" {
		files := dataset.ImageFiles(c.paths...)
		if shape := tileShape(files); shape != nil {
			c.config.Ignore = slices.DeleteFunc(c.config.Ignore, func(name string) bool { return name == "label" }) // Tiles have none.
			return readTiles(cmd, files, *shape)
		}
	}
	return c.readAll(cmd)
}
