package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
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
				return fmt.Errorf("%s has no classifier; train it with --label or --labels", args[0])
			}
			return s.run(cmd, s.withIDs(model, predictions(model)))
		},
	}
	s.addFlags(cmd)
	s.addFittingFlags(cmd)
	return cmd
}

func predictions(model *evoae.Model) answer {
	var names []string
	for _, class := range model.Classes() {
		names = append(names, "p_"+class)
	}
	return func(chunk *feature.Table) ([]*feature.Table, error) {
		predicted, err := model.Predict(chunk)
		if err != nil {
			return nil, err
		}
		labels, values := make([]string, len(predicted)), make([]float32, 0, len(predicted)*len(names))
		for i, p := range predicted {
			labels[i], values = p.Label, append(values, p.Probabilities...)
		}
		probabilities, err := feature.FromMatrix(values, len(names), names...)
		return []*feature.Table{feature.FromText("label", labels), probabilities}, err
	}
}
