package cli

import (
	"github.com/spf13/cobra"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
	"github.com/evoae/evoae/internal/results"
)

type fillCommand struct {
	stream
	// blank counts the rows without any known cell.
	rows, gaps, blank int
}

func newFillCommand() *cobra.Command {
	var c fillCommand
	cmd := &cobra.Command{
		Use:   "fill MODEL DATA...",
		Short: "Fill the gaps of a table",
		Long: `Write DATA with the gaps in the model's input columns filled. Every other cell and
column stays as it is. Any model can fill; one trained with --task fill does it best.` + dataHelp,
		Example: `  evoae train survey.csv --task fill -o survey.evoae
  evoae fill survey.evoae survey.csv -o filled.csv`,
		Args: Arguments("MODEL", "DATA..."),
		RunE: c.fill,
	}
	c.addFlags(cmd, sheetFormat)
	c.addFittingFlags(cmd)
	_ = cmd.Flags().MarkHidden("id") // every column is copied
	return cmd
}

func (c *fillCommand) fill(cmd *cobra.Command, args []string) error {
	model, err := c.open(args)
	if err != nil {
		return err
	}
	c.options.KeepSpelling, c.options.KeepSpaces = dataset.WritesText(c.output), true
	schema := model.Schema()
	err = c.run(cmd, results.Single(func(chunk *feature.Table) (*feature.Table, error) {
		fillings, err := (*opaque.Open(model)).Fillings(chunk)
		if err != nil {
			return nil, err
		}
		c.rows, c.gaps = c.rows+chunk.Len(), c.gaps+len(fillings)
		for i, f := range fillings {
			if last := len(schema.Inputs()) - 1; i >= last && fillings[i-last].Row == f.Row {
				c.blank++
			}
		}
		return schema.Filled(chunk, fillings)
	}))
	if err == nil && c.output != "" {
		c.sumUp(cmd, schema)
	}
	return err
}

func (c *fillCommand) sumUp(cmd *cobra.Command, schema *feature.Schema) {
	notef(cmd, "filled %s in %s", cells.Counted(c.gaps, "gap"), cells.Counted(c.rows, "row"))
	if c.blank > 0 {
		notef(cmd, "%s had no known cell, and got the columns' usual values", cells.Counted(c.blank, "row"))
	}
	if others := schema.Names(feature.Ignored); len(others) > 0 {
		notef(cmd, "any gaps stay in the columns that training left out: %s", cells.QuoteList(others))
	}
}
