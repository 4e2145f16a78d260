package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/results"
)

const sheetFormat = "or for images .png or DIR/"

// modelCommands lists the commands that turn rows into other rows.
func modelCommands() []*cobra.Command {
	return []*cobra.Command{newEncodeCommand(), newDecodeCommand(), newReconstructCommand(), newFillCommand(), newPredictCommand()}
}

func newEncodeCommand() *cobra.Command {
	var s stream
	var effort int
	cmd := &cobra.Command{
		Use:   "encode MODEL DATA...",
		Short: "Turn rows into codes",
		Long:  "Write each row's code, in the columns code1, code2 and so on, after its ids.\nA model trained with --bytes gives bytes, which a search finds; see --effort." + dataHelp,
		Example: `  evoae encode digits.evoae digits -o codes.csv
  tail -f -n +1 sales.csv | evoae encode sales.evoae -`,
		Args: Arguments("MODEL", "DATA..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := s.open(args)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("effort") {
				if model, err = model.WithEffort(effort); err != nil {
					return usageError{err}
				}
			}
			return s.run(cmd, s.withIDs(model, results.Single(model.Encode)))
		},
	}
	cmd.Flags().IntVar(&effort, "effort", 0, "for --bytes models: `N` evaluations for each row; 0 is the encoder alone (default the model's own)")
	s.addFlags(cmd)
	s.addFittingFlags(cmd)
	return cmd
}

func newDecodeCommand() *cobra.Command {
	var s stream
	cmd := &cobra.Command{
		Use:   "decode MODEL CODES...",
		Short: "Turn codes back into rows",
		Long: `Write the row that each code stands for, in the columns and units of the
training data. CODES is what encode wrote, or any table as wide as a code.`,
		Example: "  evoae decode digits.evoae codes.csv -o digits.png",
		Args:    Arguments("MODEL", "CODES..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := s.open(args)
			if err != nil {
				return err
			}
			return s.decode(cmd, model)
		},
	}
	s.addFlags(cmd, sheetFormat)
	return cmd
}

// decode copies the ids that encode wrote, where the codes still have them.
func (s *stream) decode(cmd *cobra.Command, model *evoae.Model) error {
	asked, stored := s.options.ID, append(model.Schema().Names(feature.ID), "path")
	s.options.Schema, s.options.ID = nil, slices.Concat(stored, asked)
	return s.run(cmd, func(codes *feature.Table) ([]*feature.Table, error) {
		rows, err := model.Decode(codes)
		if err != nil {
			return nil, err
		}
		present := slices.DeleteFunc(codes.Names(), func(name string) bool { return !slices.Contains(stored, name) })
		ids, err := copyColumns(codes, append(present, asked...), nil)
		return []*feature.Table{ids, rows}, err
	})
}

func newReconstructCommand() *cobra.Command {
	var s stream
	var show bool
	cmd := &cobra.Command{
		Use:   "reconstruct MODEL DATA...",
		Short: "Rebuild rows from their codes",
		Long:  "Write each row as the model rebuilds it, in its own units and category names.\nEvery cell is rebuilt; evoae fill changes only the missing ones." + dataHelp,
		Example: `  evoae reconstruct sales.evoae sales.csv -o rebuilt.csv
  evoae reconstruct digits.evoae digits --show`,
		Args: Arguments("MODEL", "DATA..."),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := s.open(args)
			if err != nil {
				return err
			}
			if show {
				return s.show(cmd, model)
			}
			if model.Denoises() {
				return s.denoise(cmd, model)
			}
			return s.run(cmd, s.withIDs(model, results.Single(model.Reconstruct)))
		},
	}
	s.addFlags(cmd, sheetFormat)
	s.addFittingFlags(cmd)
	cmd.Flags().BoolVar(&show, "show", false, "for images: draw a few beside their reconstructions, and write nothing")
	cmd.MarkFlagsMutuallyExclusive("show", "output")
	return cmd
}

func (s *stream) show(cmd *cobra.Command, model *evoae.Model) error {
	for chunk, err := range s.chunks(cmd) {
		if err != nil {
			return err
		}
		if chunk.Len() > 0 {
			return showReconstructions(cmd.OutOrStdout(), model, chunk)
		}
	}
	return nil
}
