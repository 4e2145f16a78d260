package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evoae/evoae/internal/cli/terminal"
)

// Help shows a command's flags under these headings. A flag stands under the
// first unless setSection moves it.
const (
	mainSection     = "Flags"
	compressSection = "Codes and classes (--task compress, the default)"
	anomalySection  = "Unusual rows (--task anomaly)"
	seriesSection   = "Sensors over time (--task series, which takes --false-alarm-rate too)"
	columnSection   = "Columns (by name, or by position from 1)"

	networkSection  = "Network"
	trainingSection = "Training"
	readingSection  = "Reading"
	runSection      = "Running"
)

var (
	commonSections = []string{mainSection, compressSection, anomalySection, seriesSection, columnSection}
	// --help only names the flags of these sections, and the command help explains them.
	rareSections = []string{networkSection, trainingSection, readingSection, runSection}
)

const (
	sectionKey    = "section"
	narrowestHelp = 80
)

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
	width := max(narrowestHelp, terminal.Width(cmd.OutOrStdout()))
	var parts []string
	var named strings.Builder
	for _, section := range slices.Concat(commonSections, rareSections) {
		switch flags := flagsOf(cmd, section); {
		case !flags.HasAvailableFlags():
		case cmd.Flags().Changed("help") && slices.Contains(rareSections, section):
			named.WriteString(flagNames(section, flags, width))
		default:
			parts = append(parts, fmt.Sprintf("%s:\n%s", section, flags.FlagUsagesWrapped(width)))
		}
	}
	if named.Len() > 0 {
		parts = append(parts, fmt.Sprintf("More flags, which \"%s help %s\" explains:\n%s", cmd.Root().Name(), cmd.Name(), &named))
	}
	return strings.TrimRight(strings.Join(parts, "\n"), "\n")
}

func flagsOf(cmd *cobra.Command, section string) *pflag.FlagSet {
	members := &pflag.FlagSet{}
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if given := flag.Annotations[sectionKey]; slices.Contains(given, section) || given == nil && section == mainSection {
			members.AddFlag(flag)
		}
	})
	return members
}

// flagNames lists the names of flags beside their title, in lines of at most width.
func flagNames(title string, flags *pflag.FlagSet, width int) (text string) {
	const margin = "  %-9s"
	line := fmt.Sprintf(margin, title)
	flags.VisitAll(func(flag *pflag.Flag) {
		word := " --" + flag.Name
		if len(line)+len(word) > width {
			text, line = text+line+"\n", fmt.Sprintf(margin, "")
		}
		line += word
	})
	return text + line + "\n"
}
