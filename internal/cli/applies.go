package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/evoae/evoae"
)

// taskFlags lists the flags of train that suit only some tasks and are no
// settings. A setting has its tasks in its tag in training.Config.
var taskFlags = []struct {
	name  string
	tasks []string
}{
	{"labels", []string{"compress", "anomaly"}},
	{"show", []string{"compress", "anomaly", "denoise"}},
}

// checkTaskFlags refuses a flag that would have no effect on the task.
func checkTaskFlags(flags *pflag.FlagSet, task string) error {
	for _, f := range taskFlags {
		if flags.Changed(f.name) && !slices.Contains(f.tasks, task) {
			return usageErrorf("--%s: needs --task %s", f.name, strings.Join(f.tasks, " or --task "))
		}
	}
	return nil
}

// modelFlags lists the flags that suit only some models.
var modelFlags = []struct {
	name, needs string
	suits       func(*evoae.Model) bool
}{
	{"image-size", "a model of images", func(m *evoae.Model) bool { return m.Schema().Image != nil }},
	{"max-groups", "a model that was trained with --group", func(m *evoae.Model) bool { return m.IsSeries() && m.Describe().Series.Group != "" }},
}

// checkModelFlags refuses a flag that would have no effect with the model.
func checkModelFlags(flags *pflag.FlagSet, model *evoae.Model) error {
	for _, f := range modelFlags {
		if flags.Changed(f.name) && !f.suits(model) {
			return usageErrorf("--%s: needs %s", f.name, f.needs)
		}
	}
	return nil
}

// checkWithoutData refuses all flags but those named, where a command is given no data to read.
func checkWithoutData(flags *pflag.FlagSet, allowed ...string) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if err == nil && !slices.Contains(allowed, flag.Name) {
			err = usageErrorf("--%s: needs DATA, and this command was given only a model", flag.Name)
		}
	})
	return err
}
