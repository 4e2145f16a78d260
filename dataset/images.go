package dataset

import (
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // registers the decoder
	_ "image/png"
	"io"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/image/draw"

	"github.com/evoae/evoae/internal/cells"
)

// An imageSet reads image files as rows of bytes.
type imageSet struct {
	source
	options Options
	paths   []string // relative, with slashes
	fetch   func(path string) (io.ReadSeekCloser, error)
	turns   []orientation // of each path
	shape   cells.Image
	resize  bool
	largest int // pixels in one file
	done    int
}

func openImage(in *input, options Options) (*source, error) {
	file, err := in.whole()
	if err != nil {
		return nil, err
	}
	set := &imageSet{options: options, paths: []string{filepath.ToSlash(in.name)}, fetch: func(string) (io.ReadSeekCloser, error) {
		return unclosed{io.NewSectionReader(file, 0, file.Size())}, nil
	}}
	return set.open(in.name)
}

type unclosed struct{ io.ReadSeeker }

func (unclosed) Close() error { return nil }

func (s *imageSet) open(name string) (*source, error) {
	s.layout.Name = name
	if err := s.chooseShape(); err != nil {
		return nil, err
	}
	width := s.shape.Size()
	if width > maxColumns {
		return nil, fmt.Errorf("%s: an image of %d×%d has %d values, and the limit is %d; pass a smaller --image-size, such as 64",
			name, s.shape.Width, s.shape.Height, width, maxColumns)
	}
	if !s.options.streaming {
		if err := checkCells(name, len(s.paths), width); err != nil {
			return nil, err
		}
	}
	g := &s.layout
	g.Header, g.IsArray, g.Picture, g.Resized, g.SidePaths = cells.Numbered("x", width), true, &s.shape, s.resize, s.paths
	s.next, s.rows = s.nextBlock, len(s.paths)
	return &s.source, nil
}

// chooseShape takes the model's shape, or else what the options and the files' headers say.
func (s *imageSet) chooseShape() error {
	s.shape.Width, s.shape.Height, _ = s.options.imageSize() // checked before
	s.shape.Max, s.resize = 255, s.shape.Width > 0
	s.shape.Channels = map[string]int{"gray": 1, "rgb": 3}[s.options.Color]
	if schema := s.options.Schema; schema != nil && schema.Image != nil {
		im := schema.Image
		s.shape = cells.Image{Height: im.Height, Width: im.Width, Channels: im.Channels, Max: im.Max}
		if s.resize = s.resize || schema.ResizeImages; im.Channels != 1 && im.Channels != 3 {
			return fmt.Errorf("the model takes images of %d channels, which image files do not have", im.Channels)
		}
	}
	colour := false
	for _, path := range s.paths {
		config, err := s.readHeader(path)
		if err != nil {
			return err
		}
		colour = colour || !isGrey(config.ColorModel)
	}
	if s.shape.Channels == 0 {
		s.shape.Channels = map[bool]int{false: 1, true: 3}[colour]
	}
	return nil
}

func (s *imageSet) readHeader(path string) (config image.Config, err error) {
	err = s.withFile(path, func(r io.ReadSeeker) (err error) {
		var format string
		if config, format, err = image.DecodeConfig(r); err != nil {
			return fmt.Errorf("not a whole PNG or JPEG image: %w", err)
		}
		turn := readOrientation(r, format)
		shown := turn.size(image.Pt(config.Width, config.Height))
		s.turns, config.Width, config.Height = append(s.turns, turn), shown.X, shown.Y
		if s.shape.Width == 0 {
			s.shape.Width, s.shape.Height = config.Width, config.Height
		}
		switch s.largest = max(s.largest, config.Width*config.Height); {
		case s.largest > maxImagePixels || min(config.Width, config.Height) < 1:
			return fmt.Errorf("the image is %d×%d, and the limit is 1 to %d pixels", config.Width, config.Height, maxImagePixels)
		case s.resize || config.Width == s.shape.Width && config.Height == s.shape.Height:
			return nil
		case s.options.Schema != nil && s.options.Schema.Image != nil:
			return fmt.Errorf("the image is %d×%d, but the model takes %d×%d; pass --image-size %[3]dx%[4]d to resize it",
				config.Width, config.Height, s.shape.Width, s.shape.Height)
		}
		return fmt.Errorf("the image is %d×%d, but %q is %d×%d; pass --image-size to resize them all",
			config.Width, config.Height, s.paths[0], s.shape.Width, s.shape.Height)
	})
	return config, err
}

func isGrey(model color.Model) bool {
	if palette, ok := model.(color.Palette); ok {
		return !slices.ContainsFunc(palette, func(c color.Color) bool {
			r, g, b, _ := c.RGBA()
			return r != g || g != b
		})
	}
	return model == color.GrayModel || model == color.Gray16Model
}

func (s *imageSet) withFile(path string, use func(io.ReadSeeker) error) error {
	file, err := s.fetch(path)
	if err == nil {
		err = guard(func() error { return use(file) })
		_ = file.Close()
	}
	if err != nil && path == s.layout.Name {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err != nil {
		return fmt.Errorf("%s, %s: %w", s.layout.Name, strconv.Quote(path), err)
	}
	return nil
}

func (s *imageSet) nextBlock() (*cells.Block, error) {
	width := len(s.layout.Header)
	paths := s.paths[s.done:min(len(s.paths), s.done+max(16, chunkRows(width)))]
	if len(paths) == 0 {
		return nil, io.EOF
	}
	b := &cells.Block{Rows: len(paths), Bytes: make([]uint8, len(paths)*width), File: s.layout.Name, Unit: "image", FirstLine: s.done + 1}
	turns := s.turns[s.done:]
	s.done += len(paths)
	threads := min(usableThreads(s.options.Threads), maxImagePixels/s.largest) // which bounds the memory in use
	err := inParallel(threads, len(paths), func(i int) error {
		return s.withFile(paths[i], func(r io.ReadSeeker) error {
			im, _, err := image.Decode(r)
			if err != nil {
				return fmt.Errorf("not a whole PNG or JPEG image: %w", err)
			}
			s.flatten(b.Bytes[i*width:][:width], im, turns[i])
			return nil
		})
	})
	if s.shape.Max != 255 && s.shape.Max > 0 { // the model learnt from arrays of another range
		b.Singles = make([]float32, len(b.Bytes))
		for i, v := range b.Bytes {
			b.Singles[i] = float32(float64(v) * s.shape.Max / 255)
		}
		b.Bytes = nil
	}
	return b, err
}

// flatten resizes an image onto white, which shows where it is transparent, and sets it upright.
func (s *imageSet) flatten(row []uint8, im image.Image, turn orientation) {
	canvas := image.NewRGBA(image.Rectangle{Max: turn.size(image.Pt(s.shape.Width, s.shape.Height))})
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	if im.Bounds().Size() == canvas.Rect.Size() {
		draw.Draw(canvas, canvas.Rect, im, im.Bounds().Min, draw.Over)
	} else {
		draw.BiLinear.Scale(canvas, canvas.Rect, im, im.Bounds(), draw.Over, nil)
	}
	for pixel := range s.shape.Width * s.shape.Height {
		at := turn.stored(image.Pt(pixel%s.shape.Width, pixel/s.shape.Width), canvas.Rect.Max)
		if c := canvas.Pix[canvas.PixOffset(at.X, at.Y):]; s.shape.Channels == 3 {
			copy(row[3*pixel:], c[:3])
		} else {
			row[pixel] = uint8((299*int(c[0]) + 587*int(c[1]) + 114*int(c[2]) + 500) / 1000) // ITU-R BT.601
		}
	}
}
