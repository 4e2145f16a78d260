package train

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

// table lists the methods. A new one needs a file of its own and an entry here.
func table() []*method {
	methods := []*method{auto(), adam()}
	for _, m := range optimize.Methods() {
		methods = append(methods, blackBox(m))
	}
	return append(methods, vlcGA(), gaBP(), sgd())
}

// A method is an entry of the table.
type method struct {
	name, summary string
	gradient      bool
	settings      []optimize.Setting
	// refuses names the fields of Config that mean nothing to the method.
	refuses []string
	// calibrates says that the method itself keeps rows back for the anomaly threshold.
	calibrates bool

	// resolve fills in the method's defaults, and refuses what cannot work, be it
	// for lack of memory. It allocates nothing large. Resolving a resolved Config
	// must change nothing. The keys that it leaves out of Set then get their
	// listed defaults.
	resolve func(*job) error

	// A method sets one of fit and train. fit trains the one network that it is
	// handed, which gives the method layer-wise stacking and starts from earlier
	// models; its results are those of run.drive.
	fit func(*run, *target) (filled bool, err error)
	// train follows a recipe of its own, and sets run.loss. After a cancellation
	// it returns the best members so far, if there are any, with the error.
	train func(*run) ([]model.Member, error)
}

// Methods lists the training methods.
func Methods() []training.Method {
	var methods []training.Method
	for _, m := range table() {
		methods = append(methods, training.Method{Name: m.name, Summary: m.summary, Gradient: m.gradient, Settings: m.allSettings(), Refuses: m.refuses})
	}
	return methods
}

func (m *method) allSettings() []optimize.Setting {
	return slices.Concat(m.settings, classifierSettings, finetuneSettings)
}

// chooseMethod finds the method that c asks for.
func chooseMethod(c *Config) (*method, error) {
	if c.Optimizer != nil {
		if c.Optimizer.Name == "" || c.Optimizer.New == nil {
			return nil, badSetting("method", "an Optimizer needs a Name and a New function")
		}
		if c.Method != "" && c.Method != c.Optimizer.Name {
			return nil, badSetting("method", "%q is set beside the Optimizer %q; set one of them", c.Method, c.Optimizer.Name)
		}
		return blackBox(*c.Optimizer), nil
	}
	if c.Task == anomalyTask && (c.Method == "" || strings.EqualFold(c.Method, "auto")) {
		return anomalyRecipe(), nil
	}
	var names []string
	for _, m := range table() {
		if strings.EqualFold(m.name, cmp.Or(c.Method, "auto")) {
			return m, nil
		}
		names = append(names, m.name)
	}
	return nil, badSetting("method", "%q is not one of %s", c.Method, strings.Join(names, ", "))
}

// check refuses the settings of c that the method cannot follow.
func (m *method) check(c *Config) error {
	for _, f := range c.fields() {
		if !f.value.IsZero() && slices.Contains(m.refuses, f.Name) {
			return badSetting(f.Name, "does not apply to the method %s", m.name)
		}
	}
	if m.gradient && c.LossFunc != nil {
		return badSetting("method", "%s needs gradients, and a Go function as the loss has none; use %s", m.name, gradientFreeAdvice)
	}
	if m.gradient && c.Activation == "step" {
		return m.refuseStep()
	}
	return m.checkSet(c.Set)
}

const gradientFreeAdvice = "a gradient-free method such as snes or open-es"

func (m *method) refuseStep() error {
	return badSetting("method", "%s needs gradients, and the step activation has none; use %s", m.name, gradientFreeAdvice)
}

func (m *method) checkSet(set map[string]float64) error {
	settings := m.allSettings()
	for _, key := range slices.Sorted(maps.Keys(set)) {
		i := slices.IndexFunc(settings, func(s optimize.Setting) bool { return s.Name == key })
		if i < 0 {
			return badSetting("set", "%s has no setting %q; it has %s", m.name, key, settingNames(settings))
		}
		if err := settings[i].Check(set[key]); err != nil {
			return badSetting("set", "%v", err)
		}
	}
	return nil
}

func settingNames(settings []optimize.Setting) string {
	names := make([]string, len(settings))
	for i, s := range settings {
		names[i] = s.Name
	}
	return strings.Join(names, ", ")
}
