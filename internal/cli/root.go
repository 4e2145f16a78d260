// Package cli is the evoae command: flags, messages, progress and exit codes.
// It holds no algorithm.
//
// A command is one file with a constructor that newRoot lists. It writes
// results to cmd.OutOrStdout and all else to cmd.ErrOrStderr, and stops when
// cmd.Context ends.
package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/cli/terminal"
	_ "github.com/evoae/evoae/internal/memory/startup" // sets up the heap
)

// Main runs the evoae command that the process's arguments name, and returns its exit code.
func Main() int { return Run(newRoot()) }

// Run is Main for a program with other commands.
func Run(root *cobra.Command) int {
	ctx, stop := interruptContext()
	defer stop()
	root.SetOut(terminal.Results(os.Stdout))
	root.SetErr(terminal.Messages(os.Stderr))
	addBuiltIns(root)
	return execute(ctx, root)
}

// interruptContext ends at the first request to stop. A second one kills.
func interruptContext() (context.Context, context.CancelFunc) {
	// A reader that leaves must not kill a run: writes fail instead.
	signal.Ignore(syscall.SIGPIPE)
	requests := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		requests = append(requests, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), requests...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// NewProgram gives a root command what evoae's programs share: help, errors and a version.
func NewProgram(root *cobra.Command) *cobra.Command {
	cobra.EnableCommandSorting = false
	root.Version, root.SilenceErrors, root.SilenceUsage = version(), true, true
	useSections(root)
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.AddCommand(newVersionCommand(root.Name()))
	return root
}

func newRoot() *cobra.Command {
	root := NewProgram(&cobra.Command{
		Use:   "evoae",
		Short: "Train autoencoders by evolution or by gradients, and put them to work",
		Long: `evoae trains autoencoders by evolution, by gradients or by both, and turns
tables, sensor logs and images into codes, classes, anomaly scores, filled gaps
or clean photos.`,
		Example: `  evoae train digits -o digits.evoae --code 8
  evoae encode digits.evoae digits -o codes.csv`,
	})
	addGroup(root, "Train and use a model:", slices.Concat(
		[]*cobra.Command{newTrainCommand()}, modelCommands(), anomalyCommands(), []*cobra.Command{newSimilarCommand(), newEvalCommand(), newExportCommand(), newServeCommand()})...)
	addGroup(root, "Look at models and data:", newInspectCommand(), newReportCommand(), newDataCommand(), newMethodsCommand())
	addGroup(root, "Compare methods:", StudyCommands("evoae", nil)...)
	return root
}

// addBuiltIns adds cobra's own commands, which would answer a wrong word with
// their help and success.
func addBuiltIns(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  " + root.Name() + " help study"
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			cmd.Example, cmd.RunE = "  source <("+root.Name()+" completion bash)", showHelp
		}
	}
}

// showHelp runs a command that only holds others. With it, cobra checks the arguments.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
