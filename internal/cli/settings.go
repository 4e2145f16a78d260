package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/configure"
)

// columnSettings are the settings that say how columns are read.
var columnSettings = []string{"scale", "label", "ignore", "id", "missing", "not-missing", "type"}

// addSettings gives cmd a flag for each named setting of config, or for all of
// them if none is named.
func addSettings(cmd *cobra.Command, config *evoae.Config, names ...string) {
	for _, setting := range configure.Fields() {
		if len(names) > 0 && !slices.Contains(names, setting.Name) {
			continue
		}
		switch setting.Name {
		case "method":
			setting.Choices = methodNames()
		case "task":
			setting.Choices = evoae.Tasks()
		}
		addFlag(cmd, &settingFlag{Field: setting, config: config}, setting.Name, setting.Help, setting.Choices)
	}
}

// addFlag adds a flag whose value is no file, and shows its choices in help and completion.
func addFlag(cmd *cobra.Command, value pflag.Value, name, usage string, choices []string) {
	if len(choices) > 0 {
		usage += ": " + strings.Join(choices, ", ")
	}
	flag := cmd.Flags().VarPF(value, name, "", usage)
	if value.Type() == "bool" {
		flag.NoOptDefVal = "true"
		return
	}
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func addWordFlag(cmd *cobra.Command, word *string, name, placeholder, usage string, choices ...string) {
	addFlag(cmd, wordFlag{word, placeholder}, name, usage, choices)
}

// wordFlag is a string flag with a placeholder of its own in help.
type wordFlag struct {
	word        *string
	placeholder string
}

func (f wordFlag) String() string { return "" }
func (f wordFlag) Type() string   { return f.placeholder }

func (f wordFlag) Set(word string) error {
	*f.word = word
	return nil
}

func methodNames() []string {
	var names []string
	for _, method := range evoae.Methods() {
		names = append(names, method.Name)
	}
	return names
}

// settingFlag is the flag of one setting. A list of names grows when its flag is repeated.
type settingFlag struct {
	configure.Field
	config *evoae.Config
	items  []string
}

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
	err := configure.Assign(f.config, f.Name, value)
	if bad, ok := errors.AsType[*evoae.SettingError](err); ok {
		return errors.New(bad.Reason) // pflag names the flag.
	}
	// To a Config zero means "choose for me", which nobody means by typing it.
	if f.Positive && configure.Values(f.config)[f.Name] == "" {
		return errors.New("it must be more than 0; leave the flag out for the default")
	}
	if f.Name == "checkpoint-every" {
		f.config.CheckpointEvery = max(f.config.CheckpointEvery, time.Nanosecond)
	}
	return err
}

// asFlagError turns a refused setting into a usage error that names its flag.
func asFlagError(err error) error {
	bad, ok := errors.AsType[*evoae.SettingError](err)
	if !ok {
		return err
	}
	flag := bad.Setting
	if key, ok := strings.CutPrefix(flag, "set."); ok {
		flag = "set " + key
	}
	return usageError{fmt.Errorf("--%s: %s", flag, bad.Reason)}
}
