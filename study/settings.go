package study

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/configure"
)

// Settings holds training settings under the names of the flags of `evoae train`.
// A method's own settings are "set.NAME".
type Settings map[string]any

// config turns settings into a training configuration.
func (settings Settings) config() (evoae.Config, error) {
	var config evoae.Config
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if err := configure.Assign(&config, flagName(key), settings[key]); err != nil {
			return config, err
		}
	}
	return config, nil
}

// with returns a copy of settings in which others override them.
func (settings Settings) with(others Settings) Settings {
	merged := Settings{}
	maps.Copy(merged, settings)
	// Both keys give the network's shape, so either replaces the other.
	for key, twin := range map[string]string{"code": "hidden", "hidden": "code"} {
		if _, ok := others[key]; ok {
			delete(merged, twin)
		}
	}
	maps.Copy(merged, others)
	return merged
}

// thatApplyTo drops the study-wide settings that mean nothing to a method, such as a
// population to sgd.
func (settings Settings) thatApplyTo(method string) Settings {
	refused := describeMethod(method).Refuses
	maps.DeleteFunc(settings, func(key string, _ any) bool { return slices.Contains(refused, flagName(key)) })
	return settings
}

// String writes the settings as "key=value" words, in order of their keys.
func (settings Settings) String() string {
	var pairs []string
	words := settings.words()
	for _, key := range slices.Sorted(maps.Keys(words)) {
		pairs = append(pairs, key+"="+words[key])
	}
	return strings.Join(pairs, " ")
}

func (settings Settings) words() map[string]string {
	words := map[string]string{}
	for key, value := range settings {
		words[key] = fmt.Sprint(value)
		if items, isList := strings.CutPrefix(words[key], "["); isList {
			words[key] = strings.Join(strings.Fields(strings.TrimSuffix(items, "]")), ",")
		}
	}
	return words
}

// A Sweep holds the values to try for some [Settings].
type Sweep map[string][]any

func (sweep Sweep) size() float64 {
	size := 1.0
	for _, values := range sweep {
		size *= float64(len(values))
	}
	return size
}

// combinations lists every choice of one value a key. An empty sweep has one, which is empty.
func (sweep Sweep) combinations() []Settings {
	all := []Settings{{}}
	for _, key := range slices.Sorted(maps.Keys(sweep)) {
		var longer []Settings
		for _, settings := range all {
			for _, value := range sweep[key] {
				next := maps.Clone(settings)
				next[key] = value
				longer = append(longer, next)
			}
		}
		all = longer
	}
	return all
}

// flagName lets a key be spelt with underscores, like the study's own.
func flagName(key string) string {
	if strings.HasPrefix(key, "set.") {
		return key
	}
	return strings.ReplaceAll(key, "_", "-")
}

// describeMethod returns a built-in method's description, or the zero one.
func describeMethod(name string) evoae.Method {
	for _, method := range evoae.Methods() {
		if method.Name == name {
			return method
		}
	}
	return evoae.Method{}
}
