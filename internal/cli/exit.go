package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
)

const (
	exitSuccess   = 0
	exitFailure   = 1
	exitUsage     = 2
	exitInterrupt = 130
)

// usageError is a mistake in the command line itself, as opposed to its files.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// execute runs the command line, reports its error and returns the exit code.
func execute(ctx context.Context, root *cobra.Command) int {
	// Whatever cobra refuses before a command starts is a usage error.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := errors.Join(checkRequiredFlags(cmd), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		started = true
		return kernel.Check()
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitSuccess
	case ctx.Err() != nil:
		if errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx)) {
			err = errors.New("interrupted")
		}
		root.PrintErrln(root.Name()+":", err)
		return exitInterrupt
	case isClosedPipe(err):
		return exitSuccess // The reader has all that it wanted.
	case isMisuse(err) || !started:
		root.PrintErrln(root.Name()+":", withFlags(strings.TrimSpace(err.Error())))
		root.PrintErrf("Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	root.PrintErrln(root.Name()+":", withFlags(err.Error()))
	return exitFailure
}

// checkRequiredFlags words cobra's refusal as that of a missing argument.
func checkRequiredFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[cobra.BashCompOneRequiredFlag] == nil || flag.Changed || err != nil {
			return
		}
		name := "--" + flag.Name
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand
		}
		err = fmt.Errorf("%s is missing from: %s", name, cmd.UseLine())
	})
	return err
}

func isMisuse(err error) bool {
	_, usage := errors.AsType[usageError](err)
	_, option := errors.AsType[feature.OptionError](err)
	return usage || option
}

// isClosedPipe reports whether err came from writing to a pipe that nobody reads.
func isClosedPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	if write, ok := errors.AsType[*fs.PathError](err); !ok || write.Path != os.Stdout.Name() {
		return false
	}
	if runtime.GOOS == "windows" {
		return errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData)
	}
	return errors.Is(err, syscall.EPIPE)
}

// Arguments checks that exactly the named arguments are given. A last name
// that ends in "..." may be given more than once.
func Arguments(names ...string) cobra.PositionalArgs {
	repeats := len(names) > 0 && strings.HasSuffix(names[len(names)-1], "...")
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing from: %s", strings.TrimSuffix(names[len(args)], "..."), cmd.UseLine())
		case len(args) > len(names) && !repeats:
			return fmt.Errorf("unexpected argument %q in: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}
