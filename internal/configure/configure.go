// Package configure reads and writes the fields of a training.Config by name,
// for flags, study files and checkpoints.
package configure

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/training"
)

// Errorf returns a [*training.SettingError] about the named setting.
func Errorf(name, format string, args ...any) error {
	return &training.SettingError{Setting: name, Reason: fmt.Sprintf(format, args...)}
}

// Field describes a field of [training.Config].
type Field struct {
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
	// Positive says that zero is no value of the setting, but leaves the choice to training.
	Positive bool
	// RunOnly says that the setting steers the process and not the result.
	RunOnly bool
	// Tasks lists the tasks that the setting applies to, if it does not to all.
	Tasks []string
}

// Fields lists the fields of [training.Config] that can be written as text.
func Fields() (list []Field) {
	for _, f := range taggedFields() {
		list = append(list, f.Field)
	}
	return list
}

// Assign sets the named setting from command-line text, or from a decoded
// number, boolean, list or map. A list is replaced as a whole.
// The setting "set" takes "key=value" or a map, and adds to
// [training.Config.Set]; "set.key" takes the value alone. Errors are [*training.SettingError].
func Assign(c *training.Config, name string, value any) error {
	if key, ok := strings.CutPrefix(name, "set."); ok {
		name, value = "set", map[string]any{key: value}
	}
	if name == "set" {
		return addToSet(c, value)
	}
	for _, f := range fields(c) {
		if f.Name == name {
			return f.assign(value)
		}
	}
	return Errorf(name, "no such setting")
}

// Values returns the settings that shape the result and are not zero, as text.
func Values(c *training.Config) map[string]string {
	values := map[string]string{}
	for _, f := range fields(c) {
		if !f.RunOnly && f.Name != "set" && !f.value.IsZero() {
			values[f.Name] = text(f.value)
		}
	}
	if CustomLoss(c) {
		values["loss"] = CustomLossName
	}
	for key, value := range c.Set {
		values["set."+key] = text(reflect.ValueOf(value))
	}
	return values
}

func addToSet(c *training.Config, value any) error {
	entries, ok := value.(map[string]any)
	if !ok {
		key, word, found := strings.Cut(fmt.Sprint(value), "=")
		if !found || key == "" {
			return Errorf("set", "%q is not of the form key=value", fmt.Sprint(value))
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
				return Errorf("set", "%s: %v", key, err)
			}
		}
		merged[key] = number
	}
	c.Set = merged
	return nil
}

// field is a tagged struct field that can be read and written by name.
type field struct {
	Field
	index []int
	value reflect.Value
}

// fields lists the tagged fields.
func fields(c *training.Config) []field {
	v, list := reflect.ValueOf(c).Elem(), slices.Clone(taggedFields())
	for i := range list {
		list[i].value = v.FieldByIndex(list[i].index)
	}
	return list
}

// taggedFields has no values. Reading the tags takes as long as training a tiny network.
var taggedFields = sync.OnceValue(func() (fields []field) {
	for _, f := range reflect.VisibleFields(reflect.TypeFor[training.Config]()) {
		name := f.Tag.Get("setting")
		if name == "" {
			continue
		}
		s := Field{
			Name:     name,
			Value:    f.Tag.Get("value"),
			Help:     f.Tag.Get("help"),
			List:     f.Type.Kind() == reflect.Slice || f.Type.Kind() == reflect.Map,
			Positive: f.Tag.Get("positive") != "",
			RunOnly:  f.Tag.Get("run") != "",
			Tasks:    strings.Fields(f.Tag.Get("task")),
		}
		if choices := f.Tag.Get("choices"); choices != "" {
			s.Choices, s.Value = strings.Split(choices, ","), "NAME"
		}
		fields = append(fields, field{Field: s, index: f.Index})
	}
	return fields
})

func (f field) assign(value any) error {
	if err := parseInto(f.value, value); err != nil {
		return Errorf(f.Name, "%v", err)
	}
	if f.Choices != nil || f.Name == "task" {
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
		return Errorf(f.Name, "%s is negative", text(v))
	case v.CanFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return Errorf(f.Name, "%s is not a finite number", text(v))
	case f.Choices != nil && !v.IsZero() && !slices.Contains(f.Choices, text(v)):
		return Errorf(f.Name, "%q is not one of %s", text(v), strings.Join(f.Choices, ", "))
	}
	return nil
}

// maxThreads is far above any machine, and keeps per-thread memory in bounds.
const maxThreads = 4096

// Check refuses the settings that are wrong whatever the method and the data.
func Check(c *training.Config) error {
	for _, f := range fields(c) {
		if err := f.check(); err != nil {
			return err
		}
		if len(f.Tasks) > 0 && !f.value.IsZero() && !slices.Contains(f.Tasks, Task(c)) {
			return Errorf(f.Name, "needs `task=%s`", strings.Join(f.Tasks, "` or `task="))
		}
	}
	switch {
	case slices.ContainsFunc(c.Hidden, func(width int) bool { return width < 1 }):
		return Errorf("hidden", "every width must be at least 1")
	case c.Sparsity >= 1:
		return Errorf("sparsity", "%v is not a share below 1, such as 0.9", c.Sparsity)
	case c.FalseAlarmRate >= 1:
		return Errorf("false-alarm-rate", "%v is not a share below 1, such as 0.01", c.FalseAlarmRate)
	case CustomLoss(c) && c.Loss != "" || c.LossFunc != nil && c.RowLoss != nil:
		return Errorf("loss", "Loss, LossFunc and RowLoss replace each other; set one of them")
	case c.Threads > maxThreads:
		return Errorf("threads", "%d is above the limit of %d", c.Threads, maxThreads)
	case c.Resume && c.Checkpoints == nil:
		return Errorf("resume", "this run keeps no checkpoints")
	}
	return nil
}

// FirstSet returns the first of the named settings that is not zero, or "".
func FirstSet(c *training.Config, names []string) string {
	for _, f := range fields(c) {
		if !f.value.IsZero() && slices.Contains(names, f.Name) {
			return f.Name
		}
	}
	if c.From != nil && slices.Contains(names, "from") { // A model is no text, so it is not among the fields.
		return "from"
	}
	return ""
}

// Task returns the name of the task.
func Task(c *training.Config) string { return cmp.Or(c.Task, "compress") }

// CustomLoss reports whether a Go function is the loss.
func CustomLoss(c *training.Config) bool { return c.LossFunc != nil || c.RowLoss != nil }

// CustomLossName stands for a Go function as the loss.
const CustomLossName = "custom"

// LossName returns the name under which the loss is reported.
func LossName(c *training.Config) string {
	if CustomLoss(c) {
		return CustomLossName
	}
	return cmp.Or(c.Loss, "mse")
}

// FeatureOptions returns the settings that say how a table's columns are read.
func FeatureOptions(c *training.Config) feature.Options {
	return feature.Options{
		Scale: c.Scale, Label: c.Label, Ignore: c.Ignore, ID: c.ID,
		Missing: c.Missing, NotMissing: c.NotMissing, Type: c.Type,
	}
}
