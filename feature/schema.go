package feature

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/kernel"
)

// A Role is what a model does with a column.
type Role string

// The roles of columns.
const (
	Input   Role = "input"   // encoded and reconstructed
	Label   Role = "label"   // the class to predict
	ID      Role = "id"      // copied to every output
	Ignored Role = "ignored" // left out, for the column's Reason
)

// A Kind is what a column holds. An input is a Number, Boolean or Category.
type Kind string

// The kinds of columns.
const (
	Number     Kind = "number"
	Boolean    Kind = "boolean"
	Category   Kind = "category"
	Date       Kind = "date" // with or without a time of day
	Clock      Kind = "time" // a time of day alone
	Identifier Kind = "id"
	Text       Kind = "text"
	Empty      Kind = "empty"
)

// MaxScaled bounds the size of a scaled value, so that squares stay finite.
const MaxScaled = 1e15

// MaxLog bounds the logarithm of a rebuilt number, so that the number stays finite.
const MaxLog = 346

// Limits on a schema.
const (
	maxCategories = 10_000           // values of a category or label column
	maxFeatures   = cells.MaxColumns // the width of a scaled row
)

// A Column says how one column is read.
type Column struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	Kind Kind   `json:"kind"`
	// Reason says why an ignored column was left out.
	Reason string `json:"reason,omitempty"`
	// Attached marks labels and image paths that came beside the table's cells.
	Attached bool `json:"attached,omitempty"`

	// A number or boolean becomes (value - Offset) / Scale. Fill, the training
	// mean in raw units, stands in for a gap.
	Offset float64 `json:"offset,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
	Fill   float64 `json:"fill,omitempty"`
	// Log, if above zero, is the unit of a logarithmic scale: the value is first
	// replaced by ln(1 + |value|/Log), with its sign. Fill is the mean on that scale.
	Log float64 `json:"log,omitempty"`
	// NonNegative reports that a number was never negative in training. It is never rebuilt so.
	NonNegative bool `json:"non_negative,omitempty"`
	// NonPositive reports that it was negative, and never positive. It is never filled so.
	NonPositive bool `json:"non_positive,omitempty"`
	// Constant reports that a number did not vary in training, rounding aside.
	Constant bool `json:"constant,omitempty"`
	// Whole reports that all of a number's training values were whole.
	Whole bool `json:"whole,omitempty"`
	// Categories lists a category's values in the order of their features, or a
	// boolean's spellings of false and true.
	Categories []string `json:"categories,omitempty"`
	// Gaps counts the cells that were missing in training.
	Gaps int `json:"gaps,omitempty"`

	// An input's features are the Width values of a scaled row from Start.
	// Validate sets both.
	Start int `json:"-"`
	Width int `json:"-"`

	lookup *vocabulary
	// Fit alone sets these: the kind that Options.Type gave, and one that would keep a column that it left out.
	asked, keepAs Kind
}

// A Schema says how the columns of a table become scaled rows. One that came
// from Fit or from JSON is ready and safe for concurrent use; treat its fields
// as read-only.
type Schema struct {
	// Columns lists every column of the training table, in order.
	Columns []Column `json:"columns"`
	// Named reports that the training table had column names. Later tables are
	// matched by name if they have names too, and otherwise by position.
	Named bool `json:"named"`
	// Scale is how numbers are scaled: standard, minmax, none, image or a divisor.
	Scale string `json:"scale"`
	// Unit reports that every scaled training value lies in [0, 1].
	Unit bool `json:"unit"`
	// Image is the shape of a row if the inputs are pixels.
	Image *Image `json:"image,omitempty"`
	// ResizeImages reports that image files of any size are resized to Image.
	ResizeImages bool `json:"resize_images,omitempty"`
	// DecimalComma reports that the training file wrote 1,5 for one and a half.
	DecimalComma bool `json:"decimal_comma,omitempty"`
	// Classes lists the values of the label column, if there is one.
	Classes    []string `json:"classes,omitempty"`
	Missing    []string `json:"missing,omitempty"`
	NotMissing []string `json:"not_missing,omitempty"`
	// Rows is the number of rows that the schema was fitted on.
	Rows int `json:"rows"`

	inputs                  []Column
	columnNames, inputNames []string
	inOrder                 []int // 0, 1, 2 and so on, for each input
	hasIDs                  bool
	byteValues              *[256]float32 // nil unless all inputs are scaled alike
	width                   int
	markers                 *markers
	numbers                 *numbers // nil unless all inputs are
}

// Width returns the number of features in a scaled row.
func (s *Schema) Width() int { return s.width }

// Inputs returns the input columns, in the order of their features. The caller
// must not change them.
func (s *Schema) Inputs() []Column { return s.inputs }

// Names returns the names of the columns that have a role, in order.
func (s *Schema) Names(role Role) []string {
	var names []string
	for i := range s.Columns {
		if c := &s.Columns[i]; c.Role == role {
			names = append(names, c.Name)
		}
	}
	return names
}

// UnmarshalJSON reads a schema and validates it.
func (s *Schema) UnmarshalJSON(data []byte) error {
	type fields Schema
	*s = Schema{}
	if err := json.Unmarshal(data, (*fields)(s)); err != nil {
		return err
	}
	return s.Validate()
}

// Validate checks a schema whose fields were set by hand, and makes it ready.
func (s *Schema) Validate() error {
	s.markers, s.width, s.hasIDs = newMarkers(s.Missing, s.NotMissing), 0, false
	s.inOrder, s.inputNames = make([]int, 0, len(s.Columns)), make([]string, 0, len(s.Columns))
	for i := range s.Columns {
		c := &s.Columns[i]
		if err := c.prepare(s.width); err != nil {
			return fmt.Errorf("column %s: %w", cells.Quote(c.Name), err)
		}
		if s.hasIDs = s.hasIDs || c.Role == ID; c.Role == Input {
			s.inOrder, s.inputNames = append(s.inOrder, len(s.inOrder)), append(s.inputNames, c.Name)
			s.width += c.Width
		}
		if s.width > maxFeatures {
			return fmt.Errorf("the columns make more than %d features, which is the limit; leave some out with `ignore`", maxFeatures)
		}
	}
	// Where the inputs come first, as an image's many do, they need no copy.
	other := func(c Column) bool { return c.Role != Input }
	if s.inputs = slices.Clip(s.Columns[:len(s.inOrder)]); slices.ContainsFunc(s.inputs, other) {
		s.inputs = slices.DeleteFunc(slices.Clone(s.Columns), other)
	}
	s.inputNames, s.numbers = slices.Clip(s.inputNames), newNumbers(s.inputs)
	s.columnNames, s.byteValues = columnNames(s.Columns), s.byteTable()
	switch labels := len(s.Names(Label)); {
	case s.width == 0:
		return errors.New("the schema has no input column")
	case labels > 1 || (labels == 1) != (len(s.Classes) > 0) || len(s.Classes) > maxCategories:
		return fmt.Errorf("the schema has %d label columns and %d classes", labels, len(s.Classes))
	case s.Image != nil:
		return errors.Join(s.Image.check(s.width), s.Image.check(len(s.inputs)))
	}
	return nil
}

func (c *Column) prepare(start int) error {
	c.Start, c.Width = 0, 0
	if slices.Contains([]Role{Label, ID, Ignored}, c.Role) {
		return nil
	}
	c.Start, c.Width = start, 1
	switch {
	case c.Role != Input:
		return fmt.Errorf("unknown role %q", c.Role)
	case c.Kind == Category:
		if len(c.Categories) == 0 || len(c.Categories) > maxCategories {
			return fmt.Errorf("a category has 1 to %d values, not %d", maxCategories, len(c.Categories))
		}
		c.Width, c.lookup = len(c.Categories), newVocabulary(c.Categories)
	case c.Kind != Number && c.Kind != Boolean:
		return fmt.Errorf("an input cannot be of kind %q", c.Kind)
	case c.Kind == Boolean && len(c.Categories) != 2:
		return errors.New("a boolean has two spellings")
	case c.Scale <= 0 || !kernel.Finite(c.Scale) || !kernel.Finite(c.Offset) || !kernel.Finite(c.Fill) || c.Log < 0 || !kernel.Finite(c.Log):
		return errors.New("its values are too large or too small to scale")
	}
	return nil
}

// A vocabulary finds a value among categories or classes: as a number if it is
// one, else by its spelling, else by its spelling in any letter case.
type vocabulary struct {
	words, folded map[string]int
	numbers       map[float64]int
}

func newVocabulary(values []string) *vocabulary {
	v := &vocabulary{words: map[string]int{}, folded: map[string]int{}, numbers: map[float64]int{}}
	for i, word := range slices.Backward(values) {
		v.words[word], v.folded[cells.FoldWord(word)] = i, i
		if number, ok := cells.ParseNumber(word); ok {
			v.numbers[number], v.numbers[float64(float32(number))] = i, i
		}
	}
	for i, word := range values { // exact numbers win over roundings
		if number, ok := cells.ParseNumber(word); ok && !cells.SpellingMatters(word) {
			v.numbers[number] = i
			if plain, ok := v.words[cells.FormatNumber(number)]; ok { // 1.1 is not the 1.10 beside it
				v.numbers[number] = plain
			}
		}
	}
	return v
}

func (v *vocabulary) find(cell value) (int, bool) {
	if i, ok := v.words[cell.word]; ok && cell.word != "" {
		return i, true
	}
	if number, ok := cell.asNumber(); ok {
		if i, ok := v.numbers[number]; ok {
			return i, true
		}
	}
	i, ok := v.folded[cells.FoldWord(cell.text())]
	return i, ok
}
