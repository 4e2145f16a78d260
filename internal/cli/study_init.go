package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/study"
)

func newStudyInitCommand() *cobra.Command {
	var from, output string
	var experiment int
	cmd := &cobra.Command{
		Use:   "init [DATA | --from okada|khan]",
		Short: "Write a commented study file to edit",
		Long:  "Writes a study file that suits DATA, which is a table, an array, a folder of images or\nby default the built-in digits. With --from, it writes a paper's own study.",
		Example: `  evoae study init data.csv -o study.toml
  evoae study init --from khan --experiment 2 > khan.toml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := firstStudyFile(args, from, experiment, filepath.Dir(output))
			if err != nil {
				return err
			}
			if output == "" {
				_, err = cmd.OutOrStdout().Write(text)
				return err
			}
			if info, err := os.Stat(output); err == nil && info.Mode().IsRegular() {
				return fmt.Errorf("%s exists already; remove it, or choose another name", output)
			}
			return atomicfile.WriteFile(output, text)
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "start from the study of a `PAPER`: okada or khan")
	cmd.Flags().IntVar(&experiment, "experiment", 0, experimentHelp)
	cmd.Flags().StringVarP(&output, "output", "o", "", "`FILE` to write (default standard output)")
	return cmd
}

// firstStudyFile returns a paper's study, or a starter that is to be kept in dir.
func firstStudyFile(args []string, paper string, experiment int, dir string) ([]byte, error) {
	switch {
	case paper != "" && len(args) > 0:
		return nil, usageErrorf("give DATA or --from, not both")
	case paper == "" && experiment != 0:
		return nil, usageErrorf("--experiment needs --from khan")
	case paper == "":
		return study.Starter(append(args, "digits")[0], dir)
	}
	name, err := experimentName(paper, experiment)
	if err != nil {
		return nil, err
	}
	return study.PaperFile(name)
}
