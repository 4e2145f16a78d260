package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/build"
	"github.com/evoae/evoae/internal/kernel"
)

func newVersionCommand(program string) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the kernels that this processor runs",
		Example: "  " + program + " version",
		Args:    Arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), program, version())
			return err
		},
	}
}

// version describes this build.
func version() string {
	return fmt.Sprintf("%s (%s, %s/%s, %s kernels)", build.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, kernel.Family())
}
