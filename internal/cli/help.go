package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evoae/evoae/internal/cli/terminal"
)

// Help shows a command's flags under these headings, in this order. A flag
// stands under the first unless setSection moves it.
const (
	mainSection    = "Flags"
	networkSection = "Network"
	budgetSection  = "Budget (the first to run out ends training)"
	columnSection  = "Columns (by name, or by position from 1)"
	anomalySection = "Anomalies"
	readingSection = "Reading"
	runSection     = "Running"
)

var sections = []string{mainSection, networkSection, budgetSection, columnSection, anomalySection, readingSection, runSection}

const sectionKey = "section"

func setSection(cmd *cobra.Command, section string, flags ...string) {
	for _, name := range flags {
		_ = cmd.Flags().SetAnnotation(name, sectionKey, []string{section})
	}
}

// useSections makes the help of root and its commands group their flags.
func useSections(root *cobra.Command) {
	cobra.AddTemplateFunc("flagSections", flagSections)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(),
		"Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}", "{{flagSections .}}", 1))
}

func flagSections(cmd *cobra.Command) string {
	const narrowest = 80
	var parts []string
	cmd.Flags().SortFlags = false
	for _, section := range sections {
		members := &pflag.FlagSet{}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if given := flag.Annotations[sectionKey]; slices.Contains(given, section) || given == nil && section == mainSection {
				members.AddFlag(flag)
			}
		})
		if members.HasAvailableFlags() {
			parts = append(parts, fmt.Sprintf("%s:\n%s", section, members.FlagUsagesWrapped(max(narrowest, terminal.Width(cmd.OutOrStdout())))))
		}
	}
	return strings.TrimRight(strings.Join(parts, "\n"), "\n")
}
