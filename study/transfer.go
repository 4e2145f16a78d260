package study

import (
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"reflect"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
)

// Jobs and rows travel between processes of one version of evoae. Neither form is for keeping.

// MarshalJSON refuses a job that uses Go functions.
func (j *Job) MarshalJSON() ([]byte, error) {
	if j.own.hasFunctions() {
		return nil, fmt.Errorf("%s uses Go functions, so it cannot run in another process", j.spec.Variant)
	}
	sent := j.spec
	sent.Settings = Settings{}
	for key, value := range j.spec.Settings {
		sent.Settings[key] = asText(reflect.ValueOf(value))
	}
	return json.Marshal(sent)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (j *Job) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &j.spec) }

// asText spells each value in a setting, since JSON would change large numbers, durations and dates.
func asText(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.Interface, reflect.Pointer:
		return asText(v.Elem())
	case reflect.Slice:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = asText(v.Index(i))
		}
		return list
	case reflect.Map:
		entries := map[string]any{}
		for key, value := range v.Seq2() {
			entries[key.String()] = asText(value)
		}
		return entries
	}
	return fmt.Sprint(v.Interface())
}

func (r *Rows) tables() []**feature.Table {
	return []**feature.Table{&r.train, &r.validation, &r.test}
}

// Write writes the rows of the split for [ReadRows]. The rest of the data stays behind.
func (r *Rows) Write(w io.Writer) error {
	to := gob.NewEncoder(w)
	if err := to.Encode(r.options); err != nil {
		return err
	}
	for _, table := range r.tables() {
		if err := (*cells.Grid)(*table).Encode(to); err != nil {
			return err
		}
	}
	return nil
}

// ReadRows reads what [Rows.Write] wrote.
func ReadRows(source io.Reader) (r *Rows, err error) {
	r, from := &Rows{}, gob.NewDecoder(source)
	if err := from.Decode(&r.options); err != nil {
		return nil, fmt.Errorf("cannot read the rows: %w", err)
	}
	for _, table := range r.tables() {
		grid, err := cells.Decode(from)
		if err != nil {
			return nil, fmt.Errorf("cannot read the rows: %w", err)
		}
		*table = (*feature.Table)(grid)
	}
	r.schema, err = feature.Fit(r.train, r.options)
	return r, err
}
