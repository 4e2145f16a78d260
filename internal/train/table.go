package train

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/adam"
	"github.com/evoae/evoae/internal/method/auto"
	"github.com/evoae/evoae/internal/method/baseline"
	"github.com/evoae/evoae/internal/method/blackbox"
	"github.com/evoae/evoae/internal/method/classifier"
	"github.com/evoae/evoae/internal/method/denoise"
	"github.com/evoae/evoae/internal/method/detector"
	"github.com/evoae/evoae/internal/method/fill"
	"github.com/evoae/evoae/internal/method/hybrid"
	"github.com/evoae/evoae/internal/method/nodees"
	"github.com/evoae/evoae/internal/method/quantise"
	"github.com/evoae/evoae/internal/method/series"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

// tasks lists the tasks, the default first.
func tasks() []method.Task {
	return []method.Task{
		{Name: "compress", Auto: auto.Method(), Classifies: true},
		quantise.Task(),
		detector.Task(),
		series.Task(),
		denoise.Task(),
		fill.Task(),
	}
}

// methods lists the methods, after what auto does for a task.
func methods(task method.Task) []method.Method {
	list := []method.Method{task.Auto, adam.Method()}
	for _, m := range optimize.Methods() {
		list = append(list, blackbox.Method(m))
	}
	return append(list, nodees.Method(), hybrid.VLCGA(), hybrid.GABP(), hybrid.SGD())
}

// baselines can be trained like methods, but are not listed among them.
func baselines() []method.Method {
	return []method.Method{baseline.PCA(), baseline.Mean(), baseline.Untrained()}
}

// Tasks lists the names of the tasks.
func Tasks() (names []string) {
	for _, task := range tasks() {
		names = append(names, task.Name)
	}
	return slices.Compact(names)
}

// Methods lists the training methods.
func Methods() (list []training.Method) {
	for _, m := range methods(tasks()[0]) {
		m.Settings = slices.Concat(m.Settings, classifier.Settings)
		list = append(list, m.Method)
	}
	return list
}

// Check refuses what is wrong with c whatever the data, so that a caller can fail before reading any.
func Check(c training.Config) error {
	_, _, err := choose(&c)
	return err
}

// choose finds the task and the method that c asks for, and refuses the settings that they cannot follow.
func choose(c *training.Config) (task method.Task, m method.Method, err error) {
	for _, entry := range tasks() {
		if entry.Name == configure.Task(c) && configure.FirstSet(c, []string{entry.Setting}) == entry.Setting {
			task = entry
		}
	}
	if task.Name == "" {
		return task, m, configure.Errorf("task", "%q is not one of %s", c.Task, strings.Join(Tasks(), ", "))
	}
	if err = configure.Check(c); err == nil {
		m, err = chooseMethod(c, task)
	}
	if err != nil {
		return task, m, err
	}
	switch refused, mention := configure.FirstSet(c, m.Refuses), cmp.Or(task.Setting, "task="+task.Name); {
	case task.OnlyAuto && m.Name != task.Auto.Name:
		return task, m, configure.Errorf("method", "`%s` has only the method %s", mention, task.Auto.Name)
	case !task.Classifies && classifierSetting(c) != "":
		return task, m, configure.Errorf(classifierSetting(c), "asks for a classifier, and `%s` trains none", mention)
	case !task.CodeApart && c.Code > 0 && len(c.Hidden) > 0 && c.Code != c.Hidden[len(c.Hidden)-1]:
		return task, m, configure.Errorf("code", "%d differs from the last of `hidden`, which is the code; set one of them", c.Code)
	case refused != "" && m.Name == task.Auto.Name:
		return task, m, configure.Errorf(refused, "does not apply with `%s`", mention)
	case refused != "":
		return task, m, configure.Errorf(refused, "does not apply to the method %s", m.Name)
	case configure.CustomLoss(c) && !m.CustomLoss:
		return task, m, needsGradients(task, m, "a Go function as the loss")
	case c.Activation == "step" && m.Gradient:
		return task, m, needsGradients(task, m, "the step activation")
	}
	settings := m.Settings
	if task.Classifies {
		settings = slices.Concat(settings, classifier.Settings)
	}
	return task, m, checkSet(c.Set, m.Name, settings)
}

// classifierSetting returns a setting of c that only a classifier follows, or "".
func classifierSetting(c *training.Config) string {
	for _, s := range classifier.Settings {
		if _, given := c.Set[s.Name]; given {
			return "set"
		}
	}
	return configure.FirstSet(c, []string{"finetune", "balance"})
}

func chooseMethod(c *training.Config, task method.Task) (m method.Method, err error) {
	switch own := c.Optimizer; {
	case own == nil:
	case own.Name == "" || own.New == nil:
		return m, configure.Errorf("method", "an Optimizer needs a Name and a New function")
	case c.Method != "" && c.Method != own.Name:
		return m, configure.Errorf("method", "%q is set beside the Optimizer %q; set one of them", c.Method, own.Name)
	default:
		return blackbox.Method(*own), nil
	}
	for _, m := range append(methods(task), baselines()...) {
		if strings.EqualFold(m.Name, cmp.Or(c.Method, task.Auto.Name)) {
			return m, nil
		}
	}
	var names []string
	for _, m := range methods(task) {
		names = append(names, m.Name)
	}
	return m, configure.Errorf("method", "%q is not one of %s", c.Method, strings.Join(names, ", "))
}

func needsGradients(task method.Task, m method.Method, what string) error {
	if task.OnlyAuto {
		return configure.Errorf(cmp.Or(task.Setting, "task"), "needs gradients, and %s has none", what)
	}
	return configure.Errorf("method", "%s needs gradients, and %s has none; use a gradient-free method such as node-es or snes", m.Name, what)
}

func checkSet(set map[string]float64, owner string, settings []optimize.Setting) error {
	var names []string
	for _, s := range settings {
		names = append(names, s.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(set)) {
		i := slices.Index(names, key)
		if i < 0 {
			return configure.Errorf("set", "%s has no setting %q; it has %s", owner, key, cmp.Or(strings.Join(names, ", "), "none"))
		}
		if err := settings[i].Check(set[key]); err != nil {
			return configure.Errorf("set", "%v", err)
		}
	}
	return nil
}
