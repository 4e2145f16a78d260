package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/internal/cli/terminal"
)

func newDataCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "data",
		Short: "List and download the data sets known by name",
		Long: `A data set's name stands for its training rows wherever DATA is expected, and
NAME:test for its test rows. Downloads go to the user's cache folder, or to
$EVOAE_CACHE.`,
		Example: `  evoae data list
  evoae data get mnist`,
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "list",
		Short:   "List the data sets",
		Example: "  evoae data list",
		Args:    Arguments(),
		RunE:    listData,
	}, &cobra.Command{
		Use:       "get NAME",
		Short:     "Download and verify a data set, and print its folder",
		Example:   "  evoae data get mnist\n  evoae train mnist -o mnist.evoae --code 30\n  evoae eval mnist.evoae mnist:test",
		Args:      Arguments("NAME"),
		ValidArgs: dataNames(),
		RunE:      getData,
	})
	return cmd
}

func dataNames() []string {
	var names []string
	for _, entry := range dataset.Catalog() {
		names = append(names, entry.Name)
	}
	return names
}

func listData(cmd *cobra.Command, _ []string) error {
	rows := [][]string{{"name", "ready", "content"}}
	for _, entry := range dataset.Catalog() {
		ready := "no"
		if entry.Cached() {
			ready = "yes"
		}
		rows = append(rows, []string{entry.Name, ready, entry.Description}, []string{"", "", "by " + entry.Credit})
	}
	return terminal.Table(cmd.OutOrStdout(), rows)
}

func getData(cmd *cobra.Command, args []string) error {
	name := strings.ToLower(args[0])
	if !slices.Contains(dataNames(), name) {
		return usageErrorf("%q is not one of %s", args[0], strings.Join(dataNames(), ", "))
	}
	progress := terminal.StartProgress(cmd.ErrOrStderr(), "downloading")
	folder, err := dataset.Get(cmd.Context(), name, func(file string, done, total int64) {
		if progress.Due() {
			progress.Update(-1, downloadStatus(file, done, total))
		}
	})
	progress.Stop()
	switch {
	case err != nil:
		return err
	case folder == "":
		notef(cmd, "%s is embedded and needs no download", name)
		return nil
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), folder)
	return err
}

func downloadStatus(file string, done, total int64) string {
	if total <= 0 {
		return fmt.Sprintf("%s, %.1f MB", file, float64(done)/1e6)
	}
	return fmt.Sprintf("%s, %.1f of %.1f MB", file, float64(done)/1e6, float64(total)/1e6)
}
