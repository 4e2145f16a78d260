package images

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/draw"
	"image/png"
	"slices"
	"sync"

	"github.com/evoae/evoae/internal/cells"
)

// headerEnd is where a PNG file's first chunk ends.
const headerEnd = 33

// signature is the text chunk by which evoae knows its own files.
var signature = func() []byte {
	const chunk = "tEXtSoftware\x00evoae"
	return binary.BigEndian.AppendUint32(append([]byte{0, 0, 0, byte(len(chunk) - 4)}, chunk...), crc32.ChecksumIEEE([]byte(chunk)))
}()

// IsOwn reports whether Encode made a file.
func IsOwn(content []byte) bool {
	return len(content) > headerEnd && bytes.HasPrefix(content[headerEnd:], signature)
}

// bufferPool spares each small image the megabyte that a compressor takes.
type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Put(b *png.EncoderBuffer) { p.pool.Put(b) }

func (p *bufferPool) Get() *png.EncoderBuffer {
	b, _ := p.pool.Get().(*png.EncoderBuffer)
	return b
}

var encoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: &bufferPool{}}

// Encode returns one row of a grid that has a Picture as a PNG file.
func Encode(g *cells.Grid, row int) ([]byte, error) {
	var im image.Image = g.RowImage(row)
	if g.Picture.Channels < 3 {
		gray := image.NewGray(im.Bounds())
		draw.Draw(gray, gray.Rect, im, image.Point{}, draw.Src)
		im = gray
	}
	return EncodeImage(im)
}

// EncodeImage returns a PNG file that [IsOwn].
func EncodeImage(im image.Image) ([]byte, error) {
	var file bytes.Buffer
	if err := encoder.Encode(&file, im); err != nil {
		return nil, err
	}
	return slices.Insert(file.Bytes(), headerEnd, signature...), nil
}
