package cli

import (
	"github.com/spf13/cobra"

	"github.com/evoae/evoae/dataset"
)

func newFillCommand() *cobra.Command {
	var s stream
	cmd := &cobra.Command{
		Use:   "fill MODEL DATA...",
		Short: "Fill the gaps of a table",
		Long: `Write DATA with the gaps in the model's input columns filled. Every other cell and
column stays as it is. Any model can fill; one trained with --task fill does it best.` + dataHelp,
		Example: `  evoae train survey.csv --task fill -o survey.evoae
  evoae fill survey.evoae survey.csv -o filled.csv`,
		Args: Arguments("MODEL", "DATA..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := s.open(args)
			if err != nil {
				return err
			}
			s.options.KeepSpelling, s.options.KeepSpaces = dataset.WritesText(s.output), true
			return s.run(cmd, single(model.Fill))
		},
	}
	s.addFlags(cmd, sheetFormat)
	s.addFittingFlags(cmd)
	_ = cmd.Flags().MarkHidden("id") // every column is copied
	return cmd
}
