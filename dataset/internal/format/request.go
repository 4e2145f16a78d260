package format

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// A Request is dataset.Options once checked, with what is known of the file to read.
type Request struct {
	Schema           *feature.Schema
	Ignore, ID, Type []string
	Label            string
	KeepSpelling     bool
	KeepSpaces       bool

	Skip, SkipFooter int
	Transposed       bool // the caller will read each column as a row
	KeepEmptyRows    bool
	KeepBadRows      bool
	Header           Choice
	Delimiter        byte              // 0 to find it
	Decimal          byte              // likewise
	Encoding         encoding.Encoding // nil for UTF-8

	Image   cells.Image // what is not zero is asked for
	Threads int

	Streaming bool   // rows are answered as they arrive
	Labels    bool   // the file holds labels: an empty line is a row, and a lone vector is the part to read
	Part      string // the sheet or array to read
	Root      string // the folder that holds all the files of the table
	// Open opens an input of any format, such as an archive's member.
	Open func(*Input, Request) (*Source, error)
}

// A Choice is the answer to a question that a reader can also settle by itself.
type Choice int

// The values of a Choice.
const (
	Auto Choice = iota
	Yes
	No
)

// A Spelling says how much of a cell's text must survive if it is a number.
type Spelling uint8

// The values of a Spelling.
const (
	ValueOnly Spelling = iota
	Digits             // 1.10 is not 1.1, but 1,10 is 1.10
	Verbatim
)

// Spellings returns that of each column.
func (r *Request) Spellings(header []string, named bool) []Spelling {
	spellings := make([]Spelling, len(header))
	mark := func(columns []int, spelling Spelling) {
		for _, column := range columns {
			spellings[column] = spelling
		}
	}
	switch {
	case r.Transposed: // the columns that the request names are rows here
		return spellings
	case r.KeepSpelling || r.Labels:
		spellings = slices.Repeat([]Spelling{Digits}, len(header))
	}
	mark(findColumns(header, r.categories()), Digits)
	mark(r.schemaColumns(header, named, isCategory), Digits)
	mark(findColumns(header, r.ID), Verbatim)
	mark(r.schemaColumns(header, named, func(c *feature.Column) bool { return c.Role == feature.ID }), Verbatim)
	return spellings
}

// categories lists the columns that the request itself takes for categories.
func (r *Request) categories() []string {
	specs := []string{r.Label}
	for _, entry := range r.Type {
		if cut := strings.LastIndexByte(entry, '='); cut >= 0 && strings.EqualFold(strings.TrimSpace(entry[cut+1:]), string(feature.Category)) {
			specs = append(specs, entry[:cut])
		}
	}
	return specs
}

func isCategory(c *feature.Column) bool {
	return c.Kind == feature.Category && c.Role != feature.Ignored
}

// SpeltLines returns the folded names that start the lines of a transposed file whose numbers keep their Digits.
func (r *Request) SpeltLines() map[string]bool {
	if !r.Transposed {
		return nil
	}
	names := map[string]bool{}
	for _, spec := range append(r.categories(), r.ID...) {
		for _, name := range append(strings.Split(spec, ","), spec) {
			names[cells.Fold(name)] = true
		}
	}
	for i := 0; r.Schema != nil && i < len(r.Schema.Columns); i++ {
		if c := &r.Schema.Columns[i]; isCategory(c) || c.Role == feature.ID {
			names[cells.Fold(c.Name)] = true
		}
	}
	delete(names, "")
	return names
}

// Uses reports for each column whether anything may look at its cells.
func (r *Request) Uses(header []string, named bool) []bool {
	everything := r.Schema == nil || !named || !r.Schema.Named || r.KeepSpelling || r.Transposed
	uses := slices.Repeat([]bool{everything}, len(header))
	for _, column := range slices.Concat(findColumns(header, append([]string{r.Label}, r.ID...)),
		r.schemaColumns(header, named, func(c *feature.Column) bool { return c.Role != feature.Ignored })) {
		uses[column] = true
	}
	for _, column := range findColumns(header, r.Ignore) {
		uses[column] = r.Transposed
	}
	return uses
}

// findColumns passes over a wrong name, which feature.Fit reports.
func findColumns(header, specs []string) (columns []int) {
	for _, spec := range specs {
		found, _ := cells.FindColumns(header, spec)
		columns = append(columns, found...)
	}
	return columns
}

// schemaColumns returns every place in a header where one of the schema's wanted columns may be.
func (r *Request) schemaColumns(header []string, named bool, wanted func(*feature.Column) bool) (places []int) {
	if r.Schema == nil {
		return nil
	}
	var names []string
	// Without names, a file may lack the label, the ignored columns and the ids.
	var lacking [3]int
	for i := range r.Schema.Columns {
		c := &r.Schema.Columns[i]
		if wanted(c) && !c.Attached {
			names, places = append(names, c.Name), append(places, i, i-lacking[0], i-lacking[1], i-lacking[2])
		}
		for level := slices.Index([]feature.Role{feature.Label, feature.Ignored, feature.ID}, c.Role); level >= 0 && level < len(lacking); level++ {
			lacking[level]++
		}
	}
	if named && r.Schema.Named {
		places = cells.MatchNames(names, header)
	}
	return slices.DeleteFunc(places, func(place int) bool { return place < 0 || place >= len(header) })
}

// ErrAllSkipped returns the error for a file that has nothing but what is to be skipped.
func ErrAllSkipped(name string) error {
	return fmt.Errorf("%s has no rows but those that `skip` and `skip-footer` pass over", name)
}
