package model

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// An Extension is what some task adds to a model. Its fields are stored as JSON,
// and its vectors as tensors behind its kind. Its own file registers it in extensionKinds.
type Extension interface {
	// Kind is its name in a file.
	Kind() string
	vectors(m *Model) []vector
	// check is called once the vectors have their shapes.
	check(m *Model) error
}

var extensionKinds = kinds[Extension]{}

// Extensions is stored as a list of objects, each with a kind and its settings.
type Extensions []Extension

// MarshalJSON implements [json.Marshaler].
func (e Extensions) MarshalJSON() ([]byte, error) { return extensionKinds.marshal(e) }

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Extensions) UnmarshalJSON(text []byte) (err error) {
	*e, err = extensionKinds.unmarshal(text)
	return err
}

// Find returns a model's extension of the type T, or nil.
func Find[T Extension](m *Model) (found T) {
	for _, e := range m.Extensions {
		if match, ok := e.(T); ok {
			return match
		}
	}
	return found
}

// kinds holds the types that a file may name, which are pointers to structs.
type kinds[T interface{ Kind() string }] map[string]reflect.Type

type storedKind struct {
	Kind     string          `json:"kind"`
	Settings json.RawMessage `json:"settings"`
}

func (k kinds[T]) register(examples ...T) {
	for _, example := range examples {
		k[example.Kind()] = reflect.TypeOf(example).Elem()
	}
}

func (kinds[T]) marshal(values []T) ([]byte, error) {
	stored := make([]storedKind, len(values))
	for i, value := range values {
		settings, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		stored[i] = storedKind{value.Kind(), settings}
	}
	return json.Marshal(stored)
}

func (k kinds[T]) unmarshal(text []byte) (values []T, err error) {
	var stored []storedKind
	if err := json.Unmarshal(text, &stored); err != nil {
		return nil, err
	}
	for _, s := range stored {
		if k[s.Kind] == nil {
			return nil, fmt.Errorf("%w: it has a part of the kind %q", ErrNewer, s.Kind)
		}
		value := reflect.New(k[s.Kind]).Interface().(T)
		if err := json.Unmarshal(s.Settings, value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
