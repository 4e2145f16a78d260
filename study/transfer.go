package study

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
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

// rowsHeader stands before the three tables.
type rowsHeader struct {
	Options feature.Options
	// Checksum holds only on one architecture, since some fuse multiplications with additions.
	Checksum, Architecture string
}

func (r *Rows) tables() []**feature.Table {
	return []**feature.Table{&r.train, &r.validation, &r.test}
}

// Write writes the rows of the split for [ReadRows]. The rest of the data stays behind.
func (r *Rows) Write(w io.Writer) error {
	to := gob.NewEncoder(w)
	if err := to.Encode(rowsHeader{r.options, r.checksum, runtime.GOARCH}); err != nil {
		return err
	}
	for _, table := range r.tables() {
		if err := opaque.Open(*table).Encode(to); err != nil {
			return err
		}
	}
	return nil
}

// ReadRows reads what [Rows.Write] wrote, and checks that they scale to the same values here.
func ReadRows(source io.Reader) (r *Rows, err error) {
	var header rowsHeader
	from := gob.NewDecoder(source)
	if err := from.Decode(&header); err != nil {
		return nil, fmt.Errorf("cannot read the rows: %w", err)
	}
	r = &Rows{options: header.Options}
	for _, table := range r.tables() {
		grid, err := cells.Decode(from)
		if err != nil {
			return nil, fmt.Errorf("cannot read the rows: %w", err)
		}
		*table = opaque.New[feature.Table](*grid)
	}
	if r.schema, err = feature.Fit(r.train, r.options); err != nil {
		return nil, err
	}
	if r.checksum, err = r.sum(); err == nil && r.checksum != header.Checksum && runtime.GOARCH == header.Architecture {
		err = errors.New("the rows scale to other values here than where they were read")
	}
	return r, err
}
