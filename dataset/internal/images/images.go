// Package images reads PNG and JPEG files as rows, and writes rows as a sheet of images.
package images

import (
	"cmp"
	"fmt"
	"image"
	_ "image/jpeg" // registers the decoder
	_ "image/png"
	"io"
	"math/bits"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/image/draw"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// Format is one image file.
var Format = format.Format{
	Recognise: func(in *format.Input) bool { return in.StartsWith("\x89PNG") || in.StartsWith("\xff\xd8\xff") }, Open: open,
	Extensions: []string{".png"}, NewWriter: func(out io.Writer, _ string) format.Writer { return &sheetWriter{out: out} },
}

// The values of white in files of 8 and 16 bits.
const maxByte, maxWord = 255, 65535

// maxImagePixels limits one image file before it is resized.
const maxImagePixels = 64_000_000

// A set reads image files as rows of pixels.
type set struct {
	format.Source
	request   format.Request
	paths     []string // relative, with slashes
	fetch     func(path string) (io.ReadSeekCloser, error)
	headers   []header // of each path
	shape     cells.Image
	resize    bool
	deep      bool // pixels are read with 16 bits
	measuring bool // the pixels decide shape.Max
	largest   int  // pixels in one file
	done      int
}

func open(in *format.Input, request format.Request) (*format.Source, error) {
	file, err := in.Rest()
	if err != nil {
		return nil, err
	}
	s := &set{request: request, paths: []string{filepath.ToSlash(in.Name)}, fetch: func(string) (io.ReadSeekCloser, error) {
		return unclosed{io.NewSectionReader(file, 0, file.Size())}, nil
	}}
	return s.open(in.Name)
}

type unclosed struct{ io.ReadSeeker }

func (unclosed) Close() error { return nil }

func (s *set) open(name string) (*format.Source, error) {
	s.Table.Name = name
	if err := s.chooseShape(); err != nil {
		return nil, err
	}
	width := s.shape.Size()
	if width > cells.MaxColumns {
		return nil, fmt.Errorf("%s: an image of %d×%d has %d values, and the limit is %d; pass a smaller size, such as `image-size=64`",
			name, s.shape.Width, s.shape.Height, width, cells.MaxColumns)
	}
	if !s.request.Streaming {
		if err := format.CheckCells(name, len(s.paths), width); err != nil {
			return nil, err
		}
	}
	g := &s.Table
	g.Header, g.IsArray, g.Picture, g.Resized, g.SidePaths = cells.Numbered("x", width), true, &s.shape, s.resize, s.paths
	s.Next, s.Rows = s.nextBlock, len(s.paths)
	return &s.Source, nil
}

// chooseShape takes the model's shape, or else what the request and the files' headers say.
func (s *set) chooseShape() error {
	s.shape, s.resize = s.request.Image, s.request.Image.Width > 0
	if im := s.modelShape(); im != nil {
		s.shape, s.resize = cells.Image(*im), s.resize || s.request.Schema.ResizeImages
		if im.Channels != 1 && im.Channels != 3 {
			return fmt.Errorf("the model takes images of %d channels, which image files do not have", im.Channels)
		}
	}
	channels := 1
	for _, path := range s.paths {
		if err := s.withFile(path, func(r io.ReadSeeker) error {
			h, err := readHeader(r)
			if err != nil {
				return err
			}
			s.headers, s.deep, channels = append(s.headers, h), s.deep || h.deep, max(channels, h.channels)
			return s.checkSize(h.size)
		}); err != nil {
			return err
		}
	}
	s.shape.Channels = cmp.Or(s.shape.Channels, channels)
	switch {
	case s.modelShape() != nil:
		s.shape.Max = cmp.Or(s.shape.Max, maxByte)
		s.deep = s.deep && s.shape.Max > maxByte
	case !s.deep:
		s.shape.Max = maxByte
	case s.request.Streaming || slices.ContainsFunc(s.headers, func(h header) bool { return !h.deep }):
		s.shape.Max = maxWord
	default: // It grows with the pixels. To a later reader, a Max above 255 says that they were read in full.
		s.shape.Max, s.measuring = 2*maxByte+1, true
	}
	return nil
}

func (s *set) modelShape() *feature.Image {
	if s.request.Schema == nil {
		return nil
	}
	return s.request.Schema.Image
}

func (s *set) checkSize(size image.Point) error {
	if s.shape.Width == 0 {
		s.shape.Width, s.shape.Height = size.X, size.Y
	}
	switch s.largest = max(s.largest, size.X*size.Y); {
	case s.largest > maxImagePixels || min(size.X, size.Y) < 1:
		return fmt.Errorf("the image is %d×%d, and the limit is 1 to %d pixels", size.X, size.Y, maxImagePixels)
	case s.resize || size == image.Pt(s.shape.Width, s.shape.Height):
		return nil
	case s.modelShape() != nil:
		return fmt.Errorf("the image is %d×%d, but the model takes %d×%d; pass `image-size=%[3]dx%[4]d` to resize it",
			size.X, size.Y, s.shape.Width, s.shape.Height)
	}
	return fmt.Errorf("the image is %d×%d, but %q is %d×%d; pass one size for all, such as `image-size=64`",
		size.X, size.Y, s.paths[0], s.shape.Width, s.shape.Height)
}

func (s *set) withFile(path string, use func(io.ReadSeeker) error) error {
	file, err := s.fetch(path)
	if err == nil {
		err = format.Guard(func() error { return use(file) })
		_ = file.Close()
	}
	if err != nil && path == s.Table.Name {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err != nil {
		return fmt.Errorf("%s, %s: %w", s.Table.Name, strconv.Quote(path), err)
	}
	return nil
}

func (s *set) nextBlock() (*cells.Block, error) {
	width := len(s.Table.Header)
	paths, headers := s.paths[s.done:min(len(s.paths), s.done+max(16, format.ChunkRows(width)))], s.headers[s.done:]
	if len(paths) == 0 {
		return nil, io.EOF
	}
	b := &cells.Block{Rows: len(paths), File: s.Table.Name, Unit: "image", FirstLine: s.done + 1}
	if s.done += len(paths); s.shape.Max == maxByte {
		b.Bytes = make([]uint8, len(paths)*width)
	} else {
		b.Singles = make([]float32, len(paths)*width)
	}
	threads := min(format.UsableThreads(s.request.Threads), maxImagePixels/s.largest) // which bounds the memory in use
	err := format.InParallel(threads, len(paths), func(i int) error {
		return s.withFile(paths[i], func(r io.ReadSeeker) error {
			im, _, err := image.Decode(r)
			if err != nil {
				return errNoImage(err)
			}
			if h := headers[i]; b.Bytes != nil {
				flatten(b.Bytes[i*width:][:width], im, h.turn, s.shape, false)
			} else {
				s.flattenToRange(b.Singles[i*width:][:width], im, h)
			}
			return nil
		})
	})
	if s.measuring { // a camera of 12 bits fills only part of the range
		s.shape.Max = max(s.shape.Max, float64(int(1)<<bits.Len(uint(slices.Max(b.Singles)))-1))
	}
	return b, err
}

// flattenToRange keeps values of 16 bits as they are, and takes those of 8 to the shape's range.
func (s *set) flattenToRange(row []float32, im image.Image, h header) {
	deep := s.deep && h.deep
	if flatten(row, im, h.turn, s.shape, deep); !deep {
		for i, v := range row {
			row[i] = float32(float64(v) * s.shape.Max / maxByte)
		}
	}
}

// flatten resizes an image onto white, which shows where it is transparent, and sets it upright.
func flatten[T uint8 | float32](row []T, im image.Image, turn orientation, shape cells.Image, deep bool) {
	area := image.Rectangle{Max: turn.size(image.Pt(shape.Width, shape.Height))}
	var canvas draw.RGBA64Image
	shift := 0
	if deep {
		canvas = image.NewRGBA64(area)
	} else {
		canvas, shift = image.NewRGBA(area), 8
	}
	draw.Draw(canvas, area, image.White, image.Point{}, draw.Src)
	if im.Bounds().Size() == area.Size() {
		draw.Draw(canvas, area, im, im.Bounds().Min, draw.Over)
	} else {
		draw.BiLinear.Scale(canvas, area, im, im.Bounds(), draw.Over, nil)
	}
	for pixel := range shape.Width * shape.Height {
		at := turn.stored(image.Pt(pixel%shape.Width, pixel/shape.Width), area.Max)
		c := canvas.RGBA64At(at.X, at.Y)
		if r, g, b := int(c.R>>shift), int(c.G>>shift), int(c.B>>shift); shape.Channels == 3 {
			row[3*pixel], row[3*pixel+1], row[3*pixel+2] = T(r), T(g), T(b)
		} else {
			row[pixel] = T((299*r + 587*g + 114*b + 500) / 1000) // ITU-R BT.601
		}
	}
}
