package snapshot

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// State is a list of named values, each in a form that Write takes.
type State []field

type field struct {
	name  string
	value any
}

// With adds a value.
func (s State) With(name string, value any) State { return append(s, field{name, value}) }

// Nest adds the values of inner, with their names behind prefix and a dot.
func (s State) Nest(prefix string, inner State) State {
	for _, f := range inner {
		s = s.With(prefix+"."+f.name, f.value)
	}
	return s
}

// Values lists the values in order.
func (s State) Values() (values []any) {
	for _, f := range s {
		values = append(values, f.value)
	}
	return values
}

// An Entry describes a stored value. A Saver has only a name, and checks its own contents.
type Entry struct {
	Name  string `json:"name"`
	Type  string `json:"type,omitempty"`
	Shape []int  `json:"shape,omitempty"`
	Bytes int    `json:"bytes,omitempty"`
}

// Entries describes the values in order.
func (s State) Entries() (entries []Entry) {
	for _, f := range s {
		entry := Entry{Name: f.name}
		if _, own := f.value.(Saver); !own {
			v := reflect.ValueOf(f.value)
			if entry.Type, entry.Bytes = strings.TrimLeft(v.Type().String(), "*[]"), binary.Size(f.value); v.Kind() == reflect.Slice {
				entry.Shape = []int{v.Len()}
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

// Match returns the values into which to Read what stored describes. A value
// that is not stored stays as it is, and a stored number that s lacks is passed over.
func (s State) Match(stored []Entry) (values []any, err error) {
	own, places := s.Entries(), make(map[string]int, len(s))
	for i, f := range s {
		places[f.name] = i
	}
	for _, entry := range stored {
		switch i, found := places[entry.Name]; {
		case !found && entry.Shape == nil && 0 < entry.Bytes && entry.Bytes <= 8:
			values = append(values, make([]byte, entry.Bytes))
		case !found:
			return nil, fmt.Errorf("it holds %s, which this run has no place for", entry.Name)
		case own[i].Type != entry.Type || !slices.Equal(own[i].Shape, entry.Shape):
			return nil, fmt.Errorf("%s was %s%v and is now %s%v", entry.Name, entry.Type, entry.Shape, own[i].Type, own[i].Shape)
		default:
			values = append(values, s[i].value)
		}
	}
	return values, nil
}
