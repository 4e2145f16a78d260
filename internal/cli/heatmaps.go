package cli

import (
	"github.com/spf13/cobra"
)

func newHeatMapCommand() *cobra.Command {
	var s stream
	cmd := &cobra.Command{
		Use:   "heatmap MODEL DATA...",
		Short: "Show where each image is unusual",
		Long: `Write a grey image for each image: black where it is as usual, and brighter the
more a place stands out. All maps of a model have one scale.` + dataHelp,
		Example: `  evoae heatmap cloth.evoae today -o maps/
  evoae heatmap cloth.evoae today.npy -o maps.npy`,
		Args: Arguments("MODEL", "DATA..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := s.open(args)
			if err != nil {
				return err
			}
			return s.run(cmd, s.withIDs(model, single(model.HeatMaps)))
		},
	}
	s.addFlags(cmd, sheetFormat)
	s.addFittingFlags(cmd)
	return cmd
}
