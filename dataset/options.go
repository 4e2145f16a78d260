package dataset

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// Check returns a feature.OptionError if an option has a value that no reader takes.
func (o Options) Check() error { return o.check([]string{""}) }

// check reduces each option to one spelling, with "" for auto.
func (o *Options) check(paths []string) error {
	if len(paths) == 0 {
		return errors.New("no data given")
	}
	if stdin := slices.Index(paths, "-"); stdin >= 0 && (o.Labels == "-" || slices.Contains(paths[stdin+1:], "-")) {
		return errors.New("standard input can be read only once")
	}
	_, _, sizeErr := o.imageSize()
	_, encodingErr := o.decoder()
	return errors.Join(sizeErr, encodingErr, o.checkDelimiter(),
		choose("--header", &o.Header, "auto, yes or no", map[string]string{"yes": "yes", "true": "yes", "no": "no", "false": "no"}),
		choose("--decimal", &o.Decimal, "auto, point or comma", map[string]string{"point": ".", ".": ".", "comma": ",", ",": ","}),
		choose("--color", &o.Color, "auto, gray or rgb", map[string]string{"gray": "gray", "grey": "gray", "rgb": "rgb"}))
}

func (o *Options) checkDelimiter() error {
	if len(o.Delimiter) == 1 && !strings.ContainsAny(o.Delimiter, "0123456789.+-\"\r\n\x00\x01") {
		return nil
	}
	return choose("--delimiter", &o.Delimiter, "auto, comma, semicolon, tab, space or one character",
		map[string]string{"comma": ",", "semicolon": ";", "tab": "\t", `\t`: "\t", "space": " "})
}

func choose(flag string, value *string, want string, spellings map[string]string) error {
	given := *value
	spellings[""], spellings["auto"] = "", ""
	var ok bool
	if *value, ok = spellings[strings.ToLower(given)]; !ok {
		return badOption(flag, given, want)
	}
	return nil
}

func badOption(flag, given, want string) error {
	return feature.OptionError(fmt.Sprintf("%s %s: want %s", flag, cells.Quote(given), want))
}

// decoder turns text into UTF-8.
func (o *Options) decoder() (transform.Transformer, error) {
	if o.Encoding == "" {
		return unicode.BOMOverride(transform.Nop), nil
	}
	encoding, err := htmlindex.Get(o.Encoding)
	if err != nil {
		return nil, badOption("--encoding", o.Encoding, "a name such as utf-8, windows-1252 or shift_jis")
	}
	return unicode.BOMOverride(encoding.NewDecoder()), nil
}

// imageSize returns zeros if no size is asked for.
func (o *Options) imageSize() (width, height int, err error) {
	if o.ImageSize == "" {
		return 0, 0, nil
	}
	w, h, both := strings.Cut(strings.NewReplacer("×", "x", "X", "x").Replace(o.ImageSize), "x")
	if !both {
		h = w
	}
	width, widthErr := strconv.Atoi(w)
	height, heightErr := strconv.Atoi(h)
	if widthErr != nil || heightErr != nil || min(width, height) < 1 || max(width, height) > maxColumns {
		return 0, 0, badOption("--image-size", o.ImageSize, "a size such as 32 or 64x48")
	}
	return width, height, nil
}

// markColumns applies Ignore and Label.
func (o *Options) markColumns(g *cells.Grid) error {
	if o.Schema == nil {
		return nil
	}
	for _, spec := range o.Ignore {
		columns, unknown := cells.FindColumns(g.Header, spec)
		if unknown != "" && (unknown != "label" || g.SideLabels == nil) {
			return feature.OptionError(cells.NoColumn("--ignore", unknown, g.Name, g.Header))
		}
		g.Skipped = append(g.Skipped, columns...)
	}
	if o.Label != "" {
		column := cells.FindColumn(g.Header, o.Label)
		if column < 0 {
			return feature.OptionError(cells.NoColumn("--label", o.Label, g.Name, g.Header))
		}
		g.OwnLabel = g.Header[column]
	}
	return nil
}

// spelt reports for each column whether its cells must keep their spelling.
func (o *Options) spelt(header []string, named bool) []bool {
	spelt := make([]bool, len(header))
	for _, spec := range o.ID {
		columns, _ := cells.FindColumns(header, spec) // feature.Fit reports a wrong name
		for _, column := range columns {
			spelt[column] = true
		}
	}
	if o.Schema == nil {
		return spelt
	}
	if named && o.Schema.Named {
		for _, column := range cells.MatchNames(o.Schema.Names(feature.ID), header) {
			if column >= 0 {
				spelt[column] = true
			}
		}
		return spelt
	}
	// Without the label, ids after it lie one place further left. Keeping the
	// spelling of a number costs only time, so both places are marked.
	for i, c := range o.Schema.Columns {
		if c.Role == feature.ID && !c.Attached {
			for column := max(i-1, 0); column <= i && column < len(spelt); column++ {
				spelt[column] = true
			}
		}
	}
	return spelt
}

// inParallel runs n jobs on at most threads goroutines, and returns the error
// of the earliest that failed.
func inParallel(threads, n int, job func(i int) error) error {
	if n == 1 {
		return job(0)
	}
	errs := make([]error, n)
	var group errgroup.Group
	group.SetLimit(usableThreads(threads))
	for i := range n {
		group.Go(func() error {
			errs[i] = job(i)
			return errs[i]
		})
	}
	if group.Wait() == nil {
		return nil
	}
	return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
}

func usableThreads(threads int) int {
	if threads < 1 {
		return runtime.GOMAXPROCS(0)
	}
	return threads
}
