package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/results"
)

func newPredictCommand() *cobra.Command {
	var s stream
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA...",
		Short: "Classify rows",
		Long: `Write each row's likeliest class in the column label, then the probability of
each class in a column p_CLASS. The model must have been trained with labels.` + dataHelp,
		Example: "  evoae predict digits.evoae digits -o classes.csv",
		Args:    Arguments("MODEL", "DATA..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := s.open(args)
			if err != nil {
				return err
			}
			if model.Classes() == nil {
				return fmt.Errorf("%s has no classifier; --task compress, the default, trains one from --label or --labels", args[0])
			}
			return s.run(cmd, s.withIDs(model, results.Predictions(model)))
		},
	}
	s.addFlags(cmd)
	s.addFittingFlags(cmd)
	return cmd
}
