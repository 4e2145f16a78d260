package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evoae/evoae/internal/train"
)

// columnSettings are the settings that say how columns are read.
var columnSettings = []string{"scale", "label", "ignore", "id", "missing", "not-missing", "type"}

// addSettings gives cmd a flag for each named setting of config, or for all of
// them if none is named.
func addSettings(cmd *cobra.Command, config *train.Config, names ...string) {
	for _, setting := range train.Settings() {
		if len(names) > 0 && !slices.Contains(names, setting.Name) {
			continue
		}
		if setting.Name == "method" {
			setting.Choices = methodNames()
		}
		usage := strings.TrimPrefix(setting.Help, "budget: ")
		if len(setting.Choices) > 0 {
			usage += ": " + strings.Join(setting.Choices, ", ")
		}
		flag := cmd.Flags().VarPF(&settingFlag{Setting: setting, config: config}, setting.Name, "", usage)
		if setting.Value == "" {
			flag.NoOptDefVal = "true"
			continue
		}
		_ = cmd.RegisterFlagCompletionFunc(setting.Name, cobra.FixedCompletions(setting.Choices, cobra.ShellCompDirectiveNoFileComp))
	}
}

func methodNames() []string {
	var names []string
	for _, method := range train.Methods() {
		names = append(names, method.Name)
	}
	return names
}

// settingFlag is the flag of one setting. A list of names grows when its flag is repeated.
type settingFlag struct {
	train.Setting
	config *train.Config
	items  []string
}

var _ pflag.Value = (*settingFlag)(nil)

func (f *settingFlag) String() string { return "" }

func (f *settingFlag) Type() string {
	if f.Value == "" {
		return "bool"
	}
	return f.Value
}

func (f *settingFlag) Set(text string) error {
	var value any = text
	if f.List && f.Name != "set" && f.Name != "hidden" {
		f.items = append(f.items, text)
		value = f.items
	}
	err := f.config.Assign(f.Name, value)
	if bad, ok := errors.AsType[*train.SettingError](err); ok {
		return errors.New(bad.Reason) // pflag names the flag.
	}
	return err
}

// asFlagError turns a refused setting into a usage error that names its flag.
func asFlagError(err error) error {
	bad, ok := errors.AsType[*train.SettingError](err)
	if !ok {
		return err
	}
	flag := bad.Setting
	if key, ok := strings.CutPrefix(flag, "set."); ok {
		flag = "set " + key
	}
	return usageError{fmt.Errorf("--%s: %s", flag, bad.Reason)}
}
