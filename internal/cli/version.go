package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/kernel"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the kernels that this processor runs",
		Example: "  evoae version",
		Args:    arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "evoae", version())
			return err
		},
	}
}

// version describes this build. The Go tool stamps it from the module's tag or commit.
func version() string {
	number := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		number = info.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s, %s kernels)", number, runtime.Version(), runtime.GOOS, runtime.GOARCH, kernel.Family())
}
