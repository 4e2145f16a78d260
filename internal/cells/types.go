package cells

import "time"

// A Type is what a source with typed columns, such as Parquet, declared for a
// column. A writer of such a format gives it back. The zero Type is undeclared.
type Type struct {
	Kind Kind
	Bits int           // of an Int, a Uint or a Float
	Unit time.Duration // of a Clock or a Timestamp
	Zone string        // of a Timestamp; "" for local time
}

// A Kind is the family of a Type.
type Kind uint8

// The kinds of Type.
const (
	Undeclared Kind = iota
	String
	Bool
	Int
	Uint
	Float
	Date
	Clock
	Timestamp
)

// How dates and times that a file stores as numbers become text.
const (
	ClockLayout    = "15:04:05.999999999"
	DateTimeLayout = time.DateOnly + " " + ClockLayout
)

// Layout returns the layout in which cells of a Date, Clock or Timestamp are spelt.
func (t Type) Layout() string {
	switch {
	case t.Kind == Date:
		return time.DateOnly
	case t.Kind == Clock:
		return ClockLayout
	case t.Zone != "":
		return DateTimeLayout + "-07:00"
	}
	return DateTimeLayout
}

// Type returns a column's declared type. A negative column, which stands for a side column, has none.
func (g *Grid) Type(column int) Type {
	if column < 0 || column >= len(g.Types) {
		return Type{}
	}
	return g.Types[column]
}
