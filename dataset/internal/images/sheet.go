package images

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"slices"

	"golang.org/x/image/draw"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

const (
	maxSheetPixels = 16 << 20
	smallestTile   = 24 // smaller images are enlarged by a whole factor
	tileGap        = 2
)

// A sheetWriter lays images out in a grid, row by row.
type sheetWriter struct {
	out    io.Writer
	shape  cells.Image
	zoom   int
	images []*image.RGBA
	rows   int
}

func (w *sheetWriter) Write(c *format.Chunk) error {
	i := slices.IndexFunc(c.Parts, func(g *cells.Grid) bool { return g.Picture != nil })
	if i < 0 {
		return errors.New("only images can be written as PNG, and these rows are not images; write .csv, .npy or .parquet")
	}
	g := c.Parts[i]
	w.shape, w.zoom = *g.Picture, (smallestTile-1)/max(g.Picture.Width, g.Picture.Height)+1
	room := maxSheetPixels / (w.tile().X * w.tile().Y)
	for row := 0; row < c.Rows && len(w.images) < room; row++ {
		w.images = append(w.images, g.RowImage(row))
	}
	w.rows += c.Rows
	return nil
}

// tile returns the room that one image takes, with its gap.
func (w *sheetWriter) tile() image.Point {
	return image.Pt(w.shape.Width*w.zoom+tileGap, w.shape.Height*w.zoom+tileGap)
}

func (w *sheetWriter) Close() error {
	if len(w.images) == 0 {
		return errors.New("there are no images to write")
	}
	across := int(math.Ceil(math.Sqrt(float64(len(w.images)))))
	down, tile := (len(w.images)+across-1)/across, w.tile()
	sheet := image.NewRGBA(image.Rect(0, 0, across*tile.X+tileGap, down*tile.Y+tileGap))
	draw.Draw(sheet, sheet.Bounds(), image.NewUniform(color.Gray{Y: 96}), image.Point{}, draw.Src)
	for i, im := range w.images {
		corner := image.Pt(i%across*tile.X, i/across*tile.Y)
		area := image.Rectangle{Min: corner.Add(image.Pt(tileGap, tileGap)), Max: corner.Add(tile)}
		draw.NearestNeighbor.Scale(sheet, area, im, im.Bounds(), draw.Src, nil)
	}
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w.out, sheet)
}

func (w *sheetWriter) Notes() []string {
	if len(w.images) == w.rows {
		return nil
	}
	return []string{fmt.Sprintf("the sheet shows the first %d of %d images; .npy holds them all", len(w.images), w.rows)}
}
