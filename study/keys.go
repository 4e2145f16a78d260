package study

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/configure"
)

// sharedKeys decide the rows, their units and the seeds. Errors could not be compared if
// these differed between methods.
var sharedKeys = []string{"scale", "label", "ignore", "id", "missing", "not-missing", "type", "normal", "seed", "threads"}

// settingKeys lists the training settings that a study accepts.
func settingKeys() []string {
	var keys []string
	for _, setting := range configure.Fields() {
		if !slices.Contains([]string{"method", "resume", "set"}, setting.Name) {
			keys = append(keys, setting.Name)
		}
	}
	return keys
}

// flagName lets a key be spelt with underscores, like the study's own.
func flagName(key string) string {
	if strings.HasPrefix(key, "set.") {
		return key
	}
	return strings.ReplaceAll(key, "_", "-")
}

// checkKey refuses a key that is no training setting, or no sweep of one, in the table at path.
func (s *Study) checkKey(path, key string) error {
	name, swept := strings.CutPrefix(key, "sweep.")
	name = flagName(name)
	_, studyWide := s.keys()[strings.ReplaceAll(name, "-", "_")]
	switch shared := studyWide || slices.Contains(sharedKeys, name); {
	case shared && swept:
		return s.errorAt(path+key, "%s cannot be swept: all runs share one split, one scaling and one metric", name)
	case shared && path != "":
		return s.errorAt(path+key, "%s applies to the whole study: move it above the first [[method]]", key)
	case name == "seed" || name == "threads":
		return s.errorAt(path+key, "%s is a field of the Study, not one of its Settings", name)
	case name == "resume":
		return s.errorAt(path+key, "a study always resumes: remove this key")
	case name == "from":
		return s.errorAt(path+key, "every run of a study starts afresh, since an earlier model may have seen the test rows")
	case name == "set" && !swept, strings.HasPrefix(name, "set."), slices.Contains(settingKeys(), name):
		return nil
	}
	return s.errorAt(path+key, "unknown key %q; the nearest valid key is %q", key, nearest(key, s.validKeys(path)))
}

func (s *Study) validKeys(path string) []string {
	keys := append(slices.Sorted(maps.Keys(s.keys())), "method")
	if path != "" {
		keys = append(slices.Sorted(maps.Keys((&Method{}).keys())), keys[:len(keys)-1]...)
	}
	settings := settingKeys()
	for _, method := range evoae.Methods() {
		for _, setting := range method.Settings {
			settings = append(settings, "set."+setting.Name)
		}
	}
	keys = append(keys, settings...)
	for _, key := range settings {
		keys = append(keys, "sweep."+key)
	}
	return keys
}

// nearest returns the first of the words that is the fewest edits away from word.
// A forgotten "set." costs one edit.
func nearest(word string, words []string) string {
	word = strings.ToLower(word)
	distance := func(to string) int {
		return min(levenshtein.ComputeDistance(word, to), 1+levenshtein.ComputeDistance(word, strings.Replace(to, "set.", "", 1)))
	}
	return slices.MinFunc(words, func(a, b string) int { return distance(a) - distance(b) })
}

func (s *Study) checkMethod(path string, m Method) error {
	var names []string
	for _, method := range evoae.Methods() {
		names = append(names, method.Name)
	}
	switch name := m.name(); {
	case name == "":
		return s.errorAt(path+"name", "a method has no name; give one of %s", strings.Join(names, ", "))
	case isFixed(name):
		return s.errorAt(path+"name", "%s is a baseline, which a study adds by itself", name)
	case m.Optimizer == nil && !slices.Contains(names, name):
		return s.errorAt(path+"name", "unknown method %q; the nearest is %q, of %s", name, nearest(name, names), strings.Join(names, ", "))
	}
	for key := range m.Sweep {
		if _, twice := s.Sweep[key]; twice {
			return s.errorAt(path+"sweep."+key, "%s is already swept for the whole study", key)
		}
	}
	if err := s.checkSettings(path, m.Settings, m.Sweep); err != nil {
		return err
	}
	return errors.Join(s.checkOwnKeys(m, "", s.Settings, s.Sweep), s.checkOwnKeys(m, path, m.Settings, m.Sweep))
}

// checkOwnKeys refuses a key "set.NAME" that the method does not have.
func (s *Study) checkOwnKeys(m Method, path string, settings Settings, sweep Sweep) error {
	if m.Optimizer != nil {
		return nil // Its settings are checked when they are resolved.
	}
	var valid []string
	for _, setting := range describeMethod(m.Name).Settings {
		valid = append(valid, "set."+setting.Name)
	}
	keys := slices.Sorted(maps.Keys(settings))
	for _, key := range slices.Sorted(maps.Keys(sweep)) {
		keys = append(keys, "sweep."+key)
	}
	for _, key := range keys {
		if name := strings.TrimPrefix(key, "sweep."); strings.HasPrefix(name, "set.") && !slices.Contains(valid, name) {
			return s.errorAt(path+key, "unknown key %q for %s; the nearest valid key is %q", name, m.Name, nearest(name, append(valid, settingKeys()...)))
		}
	}
	return nil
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

// checkSettings refuses the keys and values that no method could use.
func (s *Study) checkSettings(path string, settings Settings, sweep Sweep) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if err := s.checkValues(path, key, settings[key]); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(sweep)) {
		if _, twice := settings[key]; twice {
			return s.errorAt(path+"sweep."+key, "%s is both set and swept", key)
		}
		if err := s.checkValues(path, "sweep."+key, sweep[key]...); err != nil {
			return err
		}
	}
	return nil
}

func (s *Study) checkValues(path, key string, values ...any) error {
	if err := s.checkKey(path, key); err != nil {
		return err
	}
	if len(values) == 0 {
		return s.errorAt(path+key, "%s lists no value", key)
	}
	for _, value := range values {
		if _, err := (Settings{strings.TrimPrefix(key, "sweep."): value}).config(); err != nil {
			return s.errorAt(path+key, "%w", err)
		}
	}
	return nil
}

// settingError points an entry's problem at the line that set the setting at fault.
func (s *Study) settingError(e *entry) error {
	at := e.path + "name"
	if bad, ok := errors.AsType[*evoae.SettingError](e.problem); ok && s.source != nil {
		for _, table := range []string{"", "sweep.", e.path, e.path + "sweep."} {
			for _, key := range []string{table + bad.Setting, table + "set." + bad.Setting} {
				if _, written := s.source.lines[key]; written {
					at = key
				}
			}
		}
	}
	return s.errorAt(at, "%s: %w", e.Name, e.problem)
}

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
