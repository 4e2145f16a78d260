package study

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads a study file. The paths in it are relative to the file.
func Load(path string) (*Study, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	for _, name := range []*string{&s.Data, &s.Test, &s.Labels, &s.TestLabels} {
		*name = relativeTo(filepath.Dir(path), *name)
	}
	s.Title = cmp.Or(s.Title, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	return s, nil
}

func parse(name string, text []byte) (*Study, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("%s, line %d: %w", name, line, err)
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s := &Study{source: newSource(name, text), Settings: Settings{}, Sweep: Sweep{}}
	methods := document["method"]
	delete(document, "method")
	if err := s.readKeys("", document, s.keys(), s.Settings, s.Sweep); err != nil {
		return nil, err
	}
	if err := s.readMethods(methods); err != nil {
		return nil, err
	}
	return s, nil
}

// keys maps the study's own keys to its fields. Every other key is a training setting.
func (s *Study) keys() map[string]any {
	return map[string]any{
		"title": &s.Title, "data": &s.Data, "test": &s.Test, "labels": &s.Labels, "test_labels": &s.TestLabels,
		"train_rows": &s.TrainRows, "test_rows": &s.TestRows, "validation_rows": &s.ValidationRows,
		"stratify": &s.Stratify, "runs": &s.Runs, "seed": &s.Seed, "metric": &s.Metric,
		"baselines": &s.Baselines, "threads": &s.Threads,
		"header": &s.Read.Header, "delimiter": &s.Read.Delimiter, "decimal": &s.Read.Decimal,
		"encoding": &s.Read.Encoding, "image_size": &s.Read.ImageSize, "color": &s.Read.Color,
	}
}

func (m *Method) keys() map[string]any {
	return map[string]any{"name": &m.Name, "title": &m.Title}
}

func (s *Study) readMethods(value any) error {
	const hint = `write each method as a line [[method]] followed by a line such as name = "pso"`
	tables, ok := value.([]any)
	if !ok && value != nil {
		return s.errorAt("method", hint)
	}
	s.Methods = make([]Method, len(tables))
	for i, value := range tables {
		table, ok := value.(map[string]any)
		if !ok {
			return s.errorAt("method", hint)
		}
		m := &s.Methods[i]
		m.Settings, m.Sweep = Settings{}, Sweep{}
		if err := s.readKeys(methodPath(i), table, m.keys(), m.Settings, m.Sweep); err != nil {
			return err
		}
	}
	return nil
}

// readKeys sorts the keys of one table into fields, settings and sweeps.
func (s *Study) readKeys(path string, table, fields map[string]any, settings Settings, sweep Sweep) error {
	flat := map[string]any{}
	flatten(flat, "", table)
	for _, key := range s.inFileOrder(path, flat) {
		value := flat[key]
		swept, isSweep := strings.CutPrefix(key, "sweep.")
		if field, ok := fields[strings.ReplaceAll(key, "-", "_")]; ok {
			if err := store(field, value); err != nil {
				return s.errorAt(path+key, "%s %v", key, err)
			}
		} else if err := s.checkKey(path, key); err != nil {
			return err
		} else if !isSweep {
			settings[key] = value
		} else if sweep[swept], ok = value.([]any); !ok {
			return s.errorAt(path+key, "%s takes a list of the values to try, in square brackets", key)
		}
	}
	return nil
}

// inFileOrder lists keys by their line, so that the first mistake is the one reported.
func (s *Study) inFileOrder(path string, table map[string]any) []string {
	return slices.SortedFunc(maps.Keys(table), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.source.line(path+a), s.source.line(path+b)), cmp.Compare(a, b))
	})
}

// flatten turns nested tables into dotted keys.
func flatten(flat map[string]any, prefix string, table map[string]any) {
	for key, value := range table {
		if inner, ok := value.(map[string]any); ok {
			flatten(flat, prefix+key+".", inner)
		} else {
			flat[prefix+key] = value
		}
	}
}

// store puts a decoded value into one of the fields that keys lists.
func store(field, value any) error {
	number, isNumber := value.(int64)
	switch field := field.(type) {
	case *string:
		word, ok := value.(string)
		if *field = word; isNumber {
			*field = fmt.Sprint(number) // a column, by its position
		} else if !ok {
			return errors.New("takes text in quotes")
		}
	case *int:
		if *field = int(number); number < 1 {
			return errors.New("takes a whole number from 1 up")
		}
	case *uint64:
		if *field = uint64(number); !isNumber || number < 0 {
			return errors.New("takes a whole number from 0 up")
		}
	case *[]string:
		list, ok := value.([]any)
		if !ok {
			return errors.New("takes a list in square brackets")
		}
		*field = make([]string, len(list))
		for i, item := range list {
			(*field)[i] = fmt.Sprint(item)
		}
	}
	return nil
}
