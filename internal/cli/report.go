package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/report"
)

var pageKind = atomicfile.Kind{Name: "a page that evoae wrote", Matches: report.IsPage}

type reportCommand struct {
	input
	page   report.ModelOptions
	output string
}

func newReportCommand() *cobra.Command {
	var c reportCommand
	cmd := &cobra.Command{
		Use:   "report MODEL DATA... -o FILE.html",
		Short: "Show a model at work on one HTML page",
		Long: `Write one page that works offline: originals beside reconstructions, the error
per column, a map of the codes coloured by label, learnt filters for images,
the anomaly scores, the most unusual rows and the learning curve. The page
quotes some rows of the data.` + dataHelp,
		Example: `  evoae report digits.evoae digits -o digits.html
  evoae report sensors.evoae today.csv --label machine -o today.html`,
		Args: Arguments("MODEL", "DATA..."),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "", "write the page to `FILE`")
	flags.StringVar(&c.page.Label, "label", "", "`COL` that colours the map, if not the label that training used")
	c.addLabelsFlag(cmd)
	addClassFlags(cmd, &c.page.Normal, &c.page.Anomalous)
	flags.Float64Var(&c.page.FalseAlarmRate, "false-alarm-rate", 0, "`SHARE` of normal rows to flag (default the model's, usually 0.01)")
	cmd.MarkFlagsMutuallyExclusive("label", "labels")
	c.addThreadsFlag(cmd)
	c.addFittingFlags(cmd)
	c.addFormatFlags(cmd)
	return cmd
}

func (c *reportCommand) run(cmd *cobra.Command, args []string) error {
	if c.output == "" || c.output == "-" {
		return usageErrorf("name the page with -o, such as -o report.html")
	}
	model, err := c.openModel(args)
	if err != nil {
		return err
	}
	if err := checkOutputOf(pageKind, c.output, append(c.sources(), args[0])...); err != nil {
		return err
	}
	c.page.Title = filepath.Base(args[0]) + " on " + filepath.Base(args[1])
	if others := len(args) - 2; others > 0 {
		c.page.Title += " and " + cells.Counted(others, "other file")
	}
	page, err := report.NewModel(model, c.page)
	if err != nil {
		return usageError{err}
	}
	if err := c.gather(cmd, page); err != nil {
		return err
	}
	if err := atomicfile.Write(c.output, page.Write); err != nil {
		return err
	}
	notef(cmd, "wrote %s", c.output)
	return nil
}

func (c *reportCommand) gather(cmd *cobra.Command, page *report.Model) error {
	defer c.showProgress(cmd).Stop()
	for chunk, err := range c.chunks(cmd) {
		if err == nil {
			err = page.Add(chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
