package train

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

func badSetting(name, format string, args ...any) error {
	return &SettingError{Setting: name, Reason: fmt.Sprintf(format, args...)}
}

// Setting describes a field of [Config].
type Setting struct {
	// Name is the flag without its dashes, and the key in a study file.
	Name string
	// Value is a placeholder for help texts, such as "N". It is empty for a
	// switch, which takes true or false.
	Value string
	// Help is one line about the setting.
	Help string
	// Choices lists the allowed words, where there are only a few.
	Choices []string
	// List says that the setting takes several values.
	List bool
	// RunOnly says that the setting steers the process and not the result.
	RunOnly bool
}

// Settings lists the fields of [Config] that can be written as text.
func Settings() []Setting {
	var settings []Setting
	for _, f := range new(Config).fields() {
		settings = append(settings, f.Setting)
	}
	return settings
}

// Assign sets the named setting from command-line text, or from a decoded
// number, boolean, list or map. A list is replaced as a whole.
// The setting "set" takes "key=value" or a map, and adds to
// [Config.Set]; "set.key" takes the value alone. Errors are [*SettingError].
func (c *Config) Assign(name string, value any) error {
	if key, ok := strings.CutPrefix(name, "set."); ok {
		name, value = "set", map[string]any{key: value}
	}
	if name == "set" {
		return c.addToSet(value)
	}
	for _, f := range c.fields() {
		if f.Name == name {
			return f.assign(value)
		}
	}
	return badSetting(name, "no such setting")
}

// Values returns the settings that shape the result and are not zero, as text.
func (c *Config) Values() map[string]string {
	values := map[string]string{}
	for _, f := range c.fields() {
		if !f.RunOnly && f.Name != "set" && !f.value.IsZero() {
			values[f.Name] = text(f.value)
		}
	}
	if c.LossFunc != nil {
		values["loss"] = customLoss
	}
	for key, value := range c.Set {
		values["set."+key] = text(reflect.ValueOf(value))
	}
	return values
}

func (c *Config) addToSet(value any) error {
	entries, ok := value.(map[string]any)
	if !ok {
		key, word, found := strings.Cut(fmt.Sprint(value), "=")
		if !found || key == "" {
			return badSetting("set", "%q is not of the form key=value", fmt.Sprint(value))
		}
		entries = map[string]any{strings.TrimSpace(key): word}
	}
	// A fresh map keeps copies of a Config independent.
	merged := make(map[string]float64, len(c.Set)+len(entries))
	maps.Copy(merged, c.Set)
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		var number float64
		if word := fmt.Sprint(entries[key]); strings.EqualFold(word, "true") {
			number = 1
		} else if !strings.EqualFold(word, "false") {
			if err := parseInto(reflect.ValueOf(&number).Elem(), entries[key]); err != nil {
				return badSetting("set", "%s: %v", key, err)
			}
		}
		merged[key] = number
	}
	c.Set = merged
	return nil
}

// field is a tagged struct field that can be read and written by name.
type field struct {
	Setting
	index []int
	value reflect.Value
}

// fields lists the tagged fields.
func (c *Config) fields() []field {
	v, fields := reflect.ValueOf(c).Elem(), slices.Clone(taggedFields())
	for i := range fields {
		fields[i].value = v.FieldByIndex(fields[i].index)
	}
	return fields
}

// taggedFields has no values. Reading the tags takes as long as training a tiny network.
var taggedFields = sync.OnceValue(func() (fields []field) {
	for _, f := range reflect.VisibleFields(reflect.TypeFor[Config]()) {
		name := f.Tag.Get("setting")
		if name == "" {
			continue
		}
		s := Setting{
			Name:    name,
			Value:   f.Tag.Get("value"),
			Help:    f.Tag.Get("help"),
			List:    f.Type.Kind() == reflect.Slice || f.Type.Kind() == reflect.Map,
			RunOnly: f.Tag.Get("run") != "",
		}
		if choices := f.Tag.Get("choices"); choices != "" {
			s.Choices, s.Value = strings.Split(choices, ","), "NAME"
		}
		fields = append(fields, field{Setting: s, index: f.Index})
	}
	return fields
})

func (f field) assign(value any) error {
	if err := parseInto(f.value, value); err != nil {
		return badSetting(f.Name, "%v", err)
	}
	if f.Choices != nil {
		f.value.SetString(strings.ToLower(f.value.String()))
	}
	return f.check()
}

// check refuses what no setting allows: a negative or non-finite number, or a
// word outside the choices.
func (f field) check() error {
	v := f.value
	switch {
	case v.CanInt() && v.Int() < 0 || v.CanFloat() && v.Float() < 0:
		return badSetting(f.Name, "%s is negative", text(v))
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return badSetting(f.Name, "%s is not a finite number", text(v))
	case f.Choices != nil && !v.IsZero() && !slices.Contains(f.Choices, text(v)):
		return badSetting(f.Name, "%q is not one of %s", text(v), strings.Join(f.Choices, ", "))
	}
	return nil
}

func parseInto(v reflect.Value, value any) error {
	source := reflect.ValueOf(value)
	switch {
	case v.Kind() == reflect.Slice:
		if source.Kind() != reflect.Slice {
			words := []string{text(source)}
			// A column's name or a marker such as -200,0 may hold a comma of its own.
			if v.Type() != reflect.TypeFor[[]string]() {
				words = strings.Split(words[0], ",")
			}
			source = reflect.ValueOf(words)
		}
		list := reflect.MakeSlice(v.Type(), source.Len(), source.Len())
		for i := range source.Len() {
			if err := parseInto(list.Index(i), source.Index(i).Interface()); err != nil {
				return err
			}
		}
		v.Set(list)
		return nil
	case source.Kind() == reflect.Slice || source.Kind() == reflect.Map:
		return errors.New("takes one value, not several")
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return parseInto(v.Elem(), value)
	}
	return parseWord(v, strings.TrimSpace(text(source)))
}

func parseWord(v reflect.Value, word string) error {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(word)
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(word)
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", word)
		}
		v.SetBool(b)
	case v.Type() == reflect.TypeFor[time.Duration]():
		d, err := time.ParseDuration(word)
		if err != nil {
			return fmt.Errorf("%q is not a duration such as 30s or 5m", word)
		}
		v.SetInt(int64(d))
	case v.CanUint():
		n, err := strconv.ParseUint(strings.ReplaceAll(word, "_", ""), 10, 64)
		if err != nil {
			return fmt.Errorf("%q is not a whole number from 0 up", word)
		}
		v.SetUint(n)
	default:
		// Counts go through a float so that 1e6 and 100_000 are read.
		x, err := strconv.ParseFloat(strings.ReplaceAll(word, "_", ""), 64)
		switch {
		case err != nil:
			return fmt.Errorf("%q is not a number", word)
		case v.CanFloat():
			v.SetFloat(x)
		case x != math.Trunc(x):
			return fmt.Errorf("%q is not a whole number", word)
		case math.Abs(x) > 1<<53:
			return fmt.Errorf("%s is too large", word)
		default:
			v.SetInt(int64(x))
		}
	}
	return nil
}

// text writes a value the way that parseInto reads it.
func text(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Invalid:
		return ""
	case reflect.Pointer, reflect.Interface:
		return text(v.Elem())
	case reflect.Slice:
		words := make([]string, v.Len())
		for i := range words {
			words[i] = text(v.Index(i))
		}
		return strings.Join(words, ",")
	}
	return fmt.Sprint(v.Interface())
}
