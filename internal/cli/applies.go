package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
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

// checkWithoutData refuses all flags but those named, where a command is given no data to read.
func checkWithoutData(flags *pflag.FlagSet, allowed ...string) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if err == nil && !slices.Contains(allowed, flag.Name) {
			err = usageErrorf("--%s: needs DATA, and this command was given only a model", flag.Name)
		}
	})
	return err
}
