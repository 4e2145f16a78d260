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

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/study/papers"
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
	names := []*string{&s.Data, &s.Test, &s.Labels, &s.TestLabels}
	for i := range s.DataSets {
		d := &s.DataSets[i]
		names = append(names, &d.Data, &d.Test, &d.Labels, &d.TestLabels)
	}
	for _, name := range names {
		*name = relativeTo(filepath.Dir(path), *name)
	}
	s.Title = cmp.Or(s.Title, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	return s, nil
}

// relativeTo places a path of a study file in the file's folder. The name of a built-in
// data set stays as it is, unless a file there has it.
func relativeTo(dir, path string) string {
	if path == "" || path == "-" || filepath.IsAbs(path) {
		return path
	}
	joined := filepath.Join(dir, filepath.FromSlash(path))
	if _, err := os.Stat(joined); err != nil && isBuiltIn(path) {
		return path
	}
	return joined
}

func isBuiltIn(path string) bool {
	name, _, _ := strings.Cut(path, ":")
	return slices.ContainsFunc(dataset.Catalog(), func(e dataset.Entry) bool { return strings.EqualFold(e.Name, name) })
}

// PaperFile returns the study file of a paper's experiment: "okada", or "khan-1" to "khan-4".
func PaperFile(name string) ([]byte, error) {
	experiment, err := papers.Find(name)
	return experiment.File, err
}

// Paper returns the study that [PaperFile] describes. Its results also hold the paper's
// tables and figures, and whether its claims hold. Change its data, runs or budget freely.
func Paper(name string) (*Study, error) {
	experiment, err := papers.Find(name)
	if err != nil {
		return nil, err
	}
	s, err := parse(name, experiment.File)
	if err == nil {
		s.source, s.paper = nil, &experiment
	}
	return s, err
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
	methods, err := takeTables(s.source, document, methodTable, `name = "pso"`)
	if err != nil {
		return nil, err
	}
	if err := readData(s, document); err != nil {
		return nil, err
	}
	for i, table := range methods {
		m := Method{Settings: Settings{}, Sweep: Sweep{}}
		if err := readKeys(s, tablePath(methodTable, i), table, fields{"name": &m.Name, "title": &m.Title}, m.Settings, m.Sweep); err != nil {
			return nil, err
		}
		s.Methods = append(s.Methods, m)
	}
	return s, nil
}

// readData reads the top of the file, and the data sets, which inherit from it.
func readData(s *Study, document map[string]any) error {
	tables, err := takeTables(s.source, document, dataTable, `data = "rows.csv"`)
	if err != nil {
		return err
	}
	if files, several := document["data"].([]any); several {
		delete(document, "data")
		for _, file := range files {
			s.DataSets = append(s.DataSets, DataSet{Data: fmt.Sprint(file)})
		}
	}
	var top DataSet
	if err := readKeys(s, "", document, studyFields(s, &top), s.Settings, s.Sweep); err != nil {
		return err
	}
	s.Data, s.Test, s.Labels, s.TestLabels, s.Read = top.Data, top.Test, top.Labels, top.TestLabels, top.Read
	s.TrainRows, s.TestRows, s.ValidationRows, s.Stratify = top.TrainRows, top.TestRows, top.ValidationRows, top.Stratify
	for i, table := range tables {
		d := DataSet{Read: s.Read, Settings: Settings{}, path: tablePath(dataTable, i)}
		if err := readKeys(s, d.path, table, dataFields(&d), d.Settings, nil); err != nil {
			return err
		}
		s.DataSets = append(s.DataSets, d)
	}
	return nil
}

// fields maps keys to where they are stored. Every other key is a training setting.
type fields map[string]any

func dataFields(d *DataSet) fields {
	return fields{
		"title": &d.Title, "data": &d.Data, "test": &d.Test, "labels": &d.Labels, "test_labels": &d.TestLabels,
		"train_rows": &d.TrainRows, "test_rows": &d.TestRows, "validation_rows": &d.ValidationRows, "stratify": &d.Stratify,
		"header": &d.Read.Header, "delimiter": &d.Read.Delimiter, "decimal": &d.Read.Decimal, "encoding": &d.Read.Encoding,
		"skip": lines{&d.Read.Skip}, "skip_footer": lines{&d.Read.SkipFooter}, "transpose": &d.Read.Transpose,
		"empty_rows": &d.Read.EmptyRows, "image_size": &d.Read.ImageSize, "color": &d.Read.Color,
	}
}

// lines is a count that may be zero.
type lines struct{ count *int }

func studyFields(s *Study, top *DataSet) fields {
	all := dataFields(top)
	maps.Copy(all, fields{
		"title": &s.Title, "runs": &s.Runs, "splits": &s.Splits, "same_start": &s.SameStart, "seed": &s.Seed,
		"metric": &s.Metric, "baselines": &s.Baselines, "threads": &s.Threads,
	})
	return all
}

// takeTables removes an array of tables from the document.
func takeTables(src *source, document map[string]any, array, example string) (tables []map[string]any, err error) {
	values, ok := document[array].([]any)
	for _, value := range values {
		if table, ok := value.(map[string]any); ok {
			tables = append(tables, table)
		}
	}
	if document[array] != nil && (!ok || len(tables) < len(values)) {
		return nil, src.errorf(array, "write each %s as a line [[%[1]s]] followed by a line such as %s", array, example)
	}
	delete(document, array)
	return tables, nil
}

// readKeys sorts the keys of one table into fields, settings and sweeps.
func readKeys(s *Study, path string, table map[string]any, own fields, settings Settings, sweep Sweep) error {
	flat := map[string]any{}
	flatten(flat, "", table)
	for _, key := range inFileOrder(s.source, path, flat) {
		value := flat[key]
		swept, isSweep := strings.CutPrefix(key, "sweep.")
		if field, ok := own[strings.ReplaceAll(key, "-", "_")]; ok {
			if err := store(field, value); err != nil {
				return s.source.errorf(path+key, "%s %v", key, err)
			}
		} else if err := checkKey(s, path, key); err != nil {
			return err
		} else if !isSweep {
			settings[key] = value
		} else if sweep[swept], ok = value.([]any); !ok {
			return s.source.errorf(path+key, "%s takes a list of the values to try, in square brackets", key)
		}
	}
	return nil
}

// inFileOrder lists keys by their line, so that the first mistake is the one reported.
func inFileOrder(src *source, path string, table map[string]any) []string {
	return slices.SortedFunc(maps.Keys(table), func(a, b string) int {
		return cmp.Or(cmp.Compare(src.line(path+a), src.line(path+b)), cmp.Compare(a, b))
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

// store puts a decoded value into one of the fields.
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
	case lines:
		if *field.count = int(number); !isNumber || number < 0 {
			return errors.New("takes a whole number from 0 up")
		}
	case *bool:
		on, ok := value.(bool)
		if *field = on; !ok {
			return errors.New("takes true or false, without quotes")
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
