package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// Options are the choices that a reader does not make by itself. The zero value works.
type Options struct {
	// Schema is that of the model which will use the data, if there is one. It
	// settles what a few rows cannot show, and how images are read.
	Schema *feature.Schema
	// Labels is a file with one label for each row.
	Labels string
	// Ignore, Label, ID and Type are those of [feature.Options]. The cells of ids,
	// labels and categories keep their spelling, so that 1.10 does not become 1.1;
	// a Schema's do so without being listed. With a Schema, Ignore and Label say
	// where a later file differs from the training table.
	Ignore []string
	Label  string
	ID     []string
	Type   []string
	// KeepSpelling keeps that of every number, for a table that is written out again.
	KeepSpelling bool
	// KeepSpaces keeps those around the text of a quoted cell or a Parquet string, for such a table.
	KeepSpaces bool

	// Skip and SkipFooter pass over so many lines at the start and the end of each
	// file, empty ones included. In a format without lines they count rows.
	Skip, SkipFooter int
	// Transpose reads each column of a file as a row.
	Transpose bool
	// EmptyRows is auto, keep or skip: whether a row of empty cells above a row of
	// data is a row of gaps. Auto keeps it if there is a Schema, so that a model's
	// results line up with the file.
	EmptyRows string
	// KeepBadRows makes a line of text that cannot be parsed a row of gaps, and
	// [Fault] says what was wrong with it. It is for a stream that must go on.
	KeepBadRows bool

	// Header is auto, yes or no: whether a table's first row names its columns.
	Header string
	// Delimiter is auto, comma, semicolon, tab, space or one character.
	Delimiter string
	// Decimal is auto, point or comma.
	Decimal string
	// Encoding names the text's encoding, such as windows-1252, if it is not
	// UTF-8 and has no byte-order mark.
	Encoding string

	// ImageSize, such as "32" or "64x48" (width first), resizes image files.
	ImageSize string
	// Color is auto, gray or rgb: how many channels image files are read with.
	Color string

	// Stdin is what "-" reads; nil means os.Stdin.
	Stdin io.Reader
	// Threads limits parallel parsing; 0 means every core.
	Threads int
}

// Check returns a feature.OptionError if an option has a value that no reader takes.
func (o Options) Check() error {
	_, err := o.request()
	return err
}

// request checks the options, and puts them as the formats take them.
func (o *Options) request() (format.Request, error) {
	r := format.Request{
		Schema: o.Schema, Ignore: o.Ignore, ID: o.ID, Type: o.Type, Label: o.Label, KeepSpelling: o.KeepSpelling, KeepSpaces: o.KeepSpaces,
		Skip: o.Skip, SkipFooter: o.SkipFooter, Transposed: o.Transpose, KeepEmptyRows: o.Schema != nil, KeepBadRows: o.KeepBadRows, Threads: o.Threads,
	}
	err := errors.Join(o.setImageSize(&r.Image), o.setEncoding(&r), o.setDelimiter(&r.Delimiter), checkCount("skip", o.Skip), checkCount("skip-footer", o.SkipFooter),
		choose(&r.Header, "header", o.Header, "auto, yes or no", map[string]format.Choice{"yes": format.Yes, "true": format.Yes, "no": format.No, "false": format.No}),
		choose(&r.Decimal, "decimal", o.Decimal, "auto, point or comma", map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}),
		choose(&r.KeepEmptyRows, "empty-rows", o.EmptyRows, "auto, keep or skip", map[string]bool{"keep": true, "skip": false}),
		choose(&r.Image.Channels, "color", o.Color, "auto, gray or rgb", map[string]int{"gray": 1, "grey": 1, "rgb": 3}))
	r.KeepEmptyRows = r.KeepEmptyRows && !o.Transpose
	return r, err
}

// choose sets value to the meaning of what is given, unless that is auto.
func choose[T any](value *T, setting, given, want string, meanings map[string]T) error {
	if meaning, ok := meanings[strings.ToLower(given)]; ok {
		*value = meaning
	} else if given != "" && !strings.EqualFold(given, "auto") {
		return badOption(setting, given, want)
	}
	return nil
}

func badOption(setting, given, want string) error {
	return feature.OptionError(fmt.Sprintf("`%s=%s`: want %s", setting, cells.Quote(given), want))
}

func checkCount(setting string, n int) error {
	if n < 0 || n > math.MaxInt32 {
		return feature.OptionError(fmt.Sprintf("`%s=%d`: want a number of lines", setting, n))
	}
	return nil
}

func (o *Options) setDelimiter(delimiter *byte) error {
	if len(o.Delimiter) == 1 && !strings.ContainsAny(o.Delimiter, "0123456789.+-\"\r\n\x00\x01") {
		*delimiter = o.Delimiter[0]
		return nil
	}
	return choose(delimiter, "delimiter", o.Delimiter, "auto, comma, semicolon, tab, space or one character",
		map[string]byte{"comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "space": ' '})
}

func (o *Options) setEncoding(r *format.Request) (err error) {
	if o.Encoding == "" {
		return nil
	}
	if r.Encoding, err = htmlindex.Get(o.Encoding); err != nil {
		return badOption("encoding", o.Encoding, "a name such as utf-8, windows-1252 or shift_jis")
	}
	return nil
}

func (o *Options) setImageSize(shape *cells.Image) error {
	if o.ImageSize == "" {
		return nil
	}
	w, h, both := strings.Cut(strings.NewReplacer("×", "x", "X", "x").Replace(o.ImageSize), "x")
	if !both {
		h = w
	}
	width, widthErr := strconv.Atoi(w)
	height, heightErr := strconv.Atoi(h)
	if widthErr != nil || heightErr != nil || min(width, height) < 1 || max(width, height) > cells.MaxColumns {
		return badOption("image-size", o.ImageSize, "a size such as 32 or 64x48")
	}
	shape.Width, shape.Height = width, height
	return nil
}

// checkImage refuses a size or a colour that g lacks, since only image files can be given them.
func (o *Options) checkImage(g *cells.Grid, asked cells.Image) error {
	found := cmp.Or(g.Picture, &cells.Image{})
	switch {
	case asked.Width > 0 && (asked.Width != found.Width || asked.Height != found.Height):
		return feature.OptionError(fmt.Sprintf("`image-size=%s`: only PNG and JPEG files can be resized, and %s holds none", o.ImageSize, g.Source()))
	case asked.Channels > 0 && asked.Channels != found.Channels:
		return feature.OptionError(fmt.Sprintf("`color=%s`: only PNG and JPEG files can be converted, and %s holds none", o.Color, g.Source()))
	}
	return nil
}

// markColumns applies Ignore and Label.
func (o *Options) markColumns(g *cells.Grid) error {
	if o.Schema == nil {
		return nil
	}
	for _, spec := range o.Ignore {
		columns, unknown := cells.FindColumns(g.Header, spec)
		if unknown != "" && (unknown != "label" || g.SideLabels == nil) {
			return feature.OptionError(cells.NoColumn("`ignore`", unknown, g.Name, g.Header))
		}
		g.Skipped = append(g.Skipped, columns...)
	}
	if o.Label != "" {
		column := cells.FindColumn(g.Header, o.Label)
		if column < 0 {
			return feature.OptionError(cells.NoColumn("`label`", o.Label, g.Name, g.Header))
		}
		g.OwnLabel = g.Header[column]
	}
	return nil
}
