package study

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/configure"
)

// mostRuns refuses a mistyped count or an exploding sweep before it fills the memory.
const mostRuns = 100_000

// check refuses what is wrong whatever the data holds.
func check(s *Study) error {
	runs := 0.0
	for _, m := range s.Methods {
		runs += s.Sweep.size() * m.Sweep.size() * float64(s.runs()) * float64(max(1, s.Splits)) * float64(max(1, len(s.DataSets)))
	}
	switch {
	case len(s.Methods) == 0:
		return s.source.errorf("method", `there is nothing to compare: add a [[method]] with a name, such as "pso"`)
	case min(s.Runs, s.Splits, s.Threads) < 0:
		return s.source.errorf("", "counts of runs, splits and threads cannot be negative")
	case runs > mostRuns:
		return s.source.errorf("runs", "the study has %.0f runs, and the limit is %d: lower runs, or sweep fewer values", runs, mostRuns)
	}
	for _, name := range s.Baselines {
		if !slices.Contains(baselines, name) {
			return s.source.errorf("baselines", "the baseline %q is not one of %s", name, strings.Join(baselines, ", "))
		}
	}
	err := cmp.Or(checkMetric(s), checkSettings(s, "", s.Settings, s.Sweep), checkDataSets(s))
	for i, m := range s.Methods {
		err = cmp.Or(err, checkMethod(s, tablePath(methodTable, i), m))
	}
	return err
}

func checkMetric(s *Study) error {
	switch own := s.OwnMetric; {
	case own == nil && !slices.Contains(metrics, s.metric()):
		return s.source.errorf("metric", "the metric %q is not one of %s", s.Metric, strings.Join(metrics, ", "))
	case own == nil:
		return nil
	case s.Metric != "":
		return s.source.errorf("metric", "the metric %q is set beside an OwnMetric; set one of them", s.Metric)
	case own.Func == nil || own.Name == "" || own.Name == "error" || slices.Contains(metrics, own.Name):
		return errors.New("an OwnMetric needs a Func, and a Name that no built-in metric has")
	}
	return nil
}

func checkDataSets(s *Study) error {
	if len(s.DataSets) > 0 && (s.Table != nil || s.TestTable != nil || cmp.Or(s.Data, s.Test, s.Labels, s.TestLabels) != "") {
		return s.source.errorf("data", "with several data sets, each names its own data, test and labels in a [[dataset]]")
	}
	titles := map[string]bool{}
	for _, d := range s.dataSets() {
		switch {
		case d.Data == "" && d.Table == nil:
			return s.source.errorf(d.path+"data", `the key "data" is missing: name a file, or a built-in data set such as "digits"`)
		case d.TestLabels != "" && d.Test == "":
			return s.source.errorf(d.path+"test_labels", `"test_labels" needs "test"`)
		case min(d.TrainRows, d.TestRows, d.ValidationRows) < 0:
			return s.source.errorf(d.path, "counts of rows cannot be negative")
		case titles[d.Title]:
			return s.source.errorf(d.path+"data", "two data sets are called %q: give each a [[dataset]] with a title", d.Title)
		}
		titles[d.Title] = true
		if err := checkSettings(s, d.path, d.Settings, nil); err != nil {
			return err
		}
	}
	return nil
}

// sharedKeys decide the rows, their units and the seeds. Errors could not be compared if
// these differed between methods.
var sharedKeys = []string{"scale", "label", "ignore", "id", "missing", "not-missing", "type", "normal", "group", "seed", "threads"}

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

// checkKey refuses a key that is no training setting, or no sweep of one, in the table at path.
func checkKey(s *Study, path, key string) error {
	name, swept := strings.CutPrefix(key, "sweep.")
	name = flagName(name)
	_, studyWide := studyFields(s, &DataSet{})[strings.ReplaceAll(name, "-", "_")]
	switch shared := studyWide || slices.Contains(sharedKeys, name); {
	case swept && strings.HasPrefix(path, dataTable):
		return s.source.errorf(path+key, "a data set has no sweeps of its own: move %s to the top", key)
	case shared && swept:
		return s.source.errorf(path+key, "%s cannot be swept: all runs share one split, one scaling and one metric", name)
	case studyWide && path != "", shared && strings.HasPrefix(path, methodTable):
		return s.source.errorf(path+key, "%s applies to the whole study: move it above the first [[%s]]", key, strings.Split(path, ".")[0])
	case name == "seed" || name == "threads":
		return s.source.errorf(path+key, "%s is a field of the Study, not one of its Settings", name)
	case name == "resume":
		return s.source.errorf(path+key, "a study always resumes: remove this key")
	case name == "from":
		return s.source.errorf(path+key, "every run of a study starts afresh, since an earlier model may have seen the test rows")
	case name == "set" && !swept, strings.HasPrefix(name, "set."), slices.Contains(settingKeys(), name):
		return nil
	}
	return s.source.errorf(path+key, "unknown key %q; the nearest valid key is %q", key, nearest(key, validKeys(s, path)))
}

func validKeys(s *Study, path string) []string {
	keys := append(slices.Sorted(maps.Keys(studyFields(s, &DataSet{}))), methodTable, dataTable)
	if strings.HasPrefix(path, methodTable) {
		keys = append([]string{"name"}, keys[:len(keys)-2]...)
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
		before, after, _ := strings.Cut(to, "set.")
		return min(levenshtein.ComputeDistance(word, to), 1+levenshtein.ComputeDistance(word, before+after))
	}
	return slices.MinFunc(words, func(a, b string) int { return distance(a) - distance(b) })
}

func checkMethod(s *Study, path string, m Method) error {
	var names []string
	for _, method := range evoae.Methods() {
		if !isDeterministic(method.Name) {
			names = append(names, method.Name)
		}
	}
	switch name := m.name(); {
	case name == "":
		return s.source.errorf(path+"name", "a method has no name; give one of %s", strings.Join(names, ", "))
	case isDeterministic(name):
		return s.source.errorf(path+"name", "%s is a baseline, which a study adds by itself", name)
	case m.Optimizer == nil && !slices.Contains(names, name):
		return s.source.errorf(path+"name", "unknown method %q; the nearest is %q, of %s", name, nearest(name, names), strings.Join(names, ", "))
	}
	for key := range m.Sweep {
		if _, twice := s.Sweep[key]; twice {
			return s.source.errorf(path+"sweep."+key, "%s is already swept for the whole study", key)
		}
	}
	if err := checkSettings(s, path, m.Settings, m.Sweep); err != nil {
		return err
	}
	return errors.Join(checkOwnKeys(s, m, "", s.Settings, s.Sweep), checkOwnKeys(s, m, path, m.Settings, m.Sweep))
}

// checkOwnKeys refuses a key "set.NAME" that the method does not have.
func checkOwnKeys(s *Study, m Method, path string, settings Settings, sweep Sweep) error {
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
			return s.source.errorf(path+key, "unknown key %q for %s; the nearest valid key is %q", name, m.Name, nearest(name, append(valid, settingKeys()...)))
		}
	}
	return nil
}

// checkSettings refuses the keys and values that no method could use.
func checkSettings(s *Study, path string, settings Settings, sweep Sweep) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if err := checkValues(s, path, key, settings[key]); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(sweep)) {
		if _, twice := settings[key]; twice {
			return s.source.errorf(path+"sweep."+key, "%s is both set and swept", key)
		}
		if err := checkValues(s, path, "sweep."+key, sweep[key]...); err != nil {
			return err
		}
	}
	return nil
}

func checkValues(s *Study, path, key string, values ...any) error {
	if err := checkKey(s, path, key); err != nil {
		return err
	}
	if len(values) == 0 {
		return s.source.errorf(path+key, "%s lists no value", key)
	}
	for _, value := range values {
		if _, err := (Settings{strings.TrimPrefix(key, "sweep."): value}).config(); err != nil {
			return s.source.errorf(path+key, "%w", err)
		}
	}
	return nil
}
