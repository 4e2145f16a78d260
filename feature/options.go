package feature

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// Options are the choices that Fit does not make by itself. The zero value
// works. A column is given by its name or by its position from 1; Ignore, ID and
// Type also take a range of positions, such as "3-7", and lists with commas.
type Options struct {
	// Scale is auto (images to [0, 1]; tables standardised, strongly skewed
	// amounts on a logarithmic scale), standard, minmax, none, or a number to divide by.
	Scale string
	// Label is the column of classes. Labels that the table carries are used
	// without it, unless Ignore names "label".
	Label string
	// Ignore lists columns to leave out.
	Ignore []string
	// ID lists columns that are no inputs but are copied to every output.
	ID []string
	// Missing lists markers of gaps beyond the usual (empty, NA, NaN, ?, null).
	// One that is a number matches that number however it is spelt.
	Missing []string
	// NotMissing lists values that look like markers but are real.
	NotMissing []string
	// Type overrides guesses. Each entry is COLUMN=KIND, where KIND is number,
	// category, boolean, date, id or text, or log or linear for a number on that scale.
	Type []string
}

// An OptionError is a fault in the options, not in the data. It names the setting
// between backquotes, as all messages do, for a front end to phrase in its own way.
type OptionError string

func (e OptionError) Error() string { return string(e) }

func optionErrorf(format string, args ...any) error { return OptionError(fmt.Sprintf(format, args...)) }

// assignRoles lists the table's columns with the roles and kinds that options
// settle. The others are inputs of no kind yet.
func assignRoles(t *Table, options Options) ([]Column, error) {
	columns := make([]Column, len(t.grid().Header), len(t.grid().Header)+2)
	for i, name := range t.grid().Header {
		columns[i] = Column{Name: name, Role: Input}
	}
	label := absent
	if t.grid().OwnLabel != "" {
		label = slices.Index(t.grid().Header, t.grid().OwnLabel)
	}
	if t.grid().SideLabels != nil {
		if label >= 0 {
			columns[label].ignore("replaced by the labels given")
		}
		label = len(columns)
		columns = append(columns, Column{Name: unusedName(labelName, t.grid().Header), Role: Input, Attached: true})
	}
	if t.grid().SidePaths != nil {
		columns = append(columns, Column{Name: unusedName(pathName, t.grid().Header), Role: ID, Kind: Identifier, Attached: true})
	}
	find := columnFinder{t.grid().Source(), columns}
	if err := find.setTypes(options.Type); err != nil {
		return nil, err
	}
	if err := find.each("ignore", options.Ignore, func(c *Column) { c.ignore(byRequest) }); err != nil {
		return nil, err
	}
	if err := find.each("id", options.ID, func(c *Column) { c.Role, c.Reason = ID, "" }); err != nil {
		return nil, err
	}
	return columns, find.setLabel(options.Label, label)
}

const byRequest = "as asked"

func (c *Column) ignore(reason string) { c.Role, c.Reason = Ignored, reason }

func (c *Column) setKind(kind Kind) {
	c.Kind, c.asked = kind, kind
	if kind == logKind || kind == linearKind {
		c.Kind = Number
	}
}

// typeSetting mentions the setting that gives a column a kind.
func typeSetting(column string, kind Kind) string {
	return "`type=" + strconv.Quote(column+"="+string(kind)) + "`"
}

func unusedName(name string, taken []string) string {
	for slices.Contains(taken, name) {
		name += "_"
	}
	return name
}

type columnFinder struct {
	source  string
	columns []Column
}

// setLabel makes the named column the label, or else the one at carried.
func (f columnFinder) setLabel(name string, carried int) error {
	at := carried
	if name != "" {
		if at = cells.FindColumn(columnNames(f.columns), name); at < 0 {
			return unknownColumn("label", name, f.source, columnNames(f.columns))
		}
		if f.columns[at].Role != Input {
			return optionErrorf("column %s cannot be the label and also be given to `ignore` or `id`", cells.Quote(f.columns[at].Name))
		}
		if carried >= 0 && carried != at && f.columns[carried].Role == Input {
			return optionErrorf("%s already has labels, so `label=%s` gives it two sets", f.source, cells.Quote(name))
		}
	}
	if at >= 0 && f.columns[at].Role == Input {
		f.columns[at].Role = Label
	}
	return nil
}

func (f columnFinder) setTypes(entries []string) error {
	for _, entry := range entries {
		cut := strings.LastIndexByte(entry, '=')
		kind := Kind(strings.ToLower(strings.TrimSpace(entry[cut+1:])))
		if cut < 0 || !slices.Contains([]Kind{Number, Category, Boolean, Date, Identifier, Text, logKind, linearKind}, kind) {
			return optionErrorf("`type=%s`: want COLUMN=KIND, where KIND is number, log, linear, category, boolean, date, id or text", cells.Quote(entry))
		}
		if err := f.each("type", []string{entry[:cut]}, func(c *Column) { c.setKind(kind) }); err != nil {
			return err
		}
	}
	return nil
}

// each calls set on every column that the specs name.
func (f columnFinder) each(setting string, specs []string, set func(*Column)) error {
	for _, spec := range specs {
		found, unknown := cells.FindColumns(columnNames(f.columns), spec)
		if unknown != "" {
			return unknownColumn(setting, unknown, f.source, columnNames(f.columns))
		}
		for _, at := range found {
			set(&f.columns[at])
		}
	}
	return nil
}

func unknownColumn(setting, spec, source string, names []string) error {
	return OptionError(cells.NoColumn("`"+setting+"`", spec, source, names))
}

func columnNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = columns[i].Name
	}
	return names
}
