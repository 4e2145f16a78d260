package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/cli/terminal"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/setting"
)

type inspectCommand struct {
	input
	config evoae.Config
	json   bool
}

func newInspectCommand() *cobra.Command {
	var c inspectCommand
	cmd := &cobra.Command{
		Use:   "inspect MODEL|DATA...",
		Short: "Describe a model, or show how data would be read",
		Long: `For a model, show its layers with their zeros and sizes, its training and its
columns. For data, show how train would read each column, under the same flags.` + dataHelp,
		Example: `  evoae inspect digits.evoae
  evoae inspect sales.csv --label region`,
		Args: Arguments("MODEL|DATA..."),
		RunE: c.run,
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print the result as JSON")
	addSettings(cmd, &c.config, columnSettings...)
	c.addLabelsFlag(cmd)
	c.addImageFlags(cmd)
	c.addFormatFlags(cmd)
	setSection(cmd, columnSection, append(columnSettings, "labels")...)
	return cmd
}

func (c *inspectCommand) run(cmd *cobra.Command, args []string) error {
	model, err := loadIfModel(args[0])
	switch {
	case err != nil:
		return err
	case model == nil:
		c.paths = args
		c.options.Ignore, c.options.Label, c.options.ID, c.options.Type = c.config.Ignore, c.config.Label, c.config.ID, c.config.Type
		return c.inspectData(cmd)
	case len(args) > 1:
		return usageErrorf("inspect takes one model, or data without a model")
	}
	if err := checkWithoutData(cmd.Flags(), "json"); err != nil {
		return err
	}
	if c.json {
		return printJSON(cmd.OutOrStdout(), describe(model))
	}
	return printModel(cmd.OutOrStdout(), model)
}

// dataDescription is the output of inspect DATA --json.
type dataDescription struct {
	*feature.Schema
	Inputs int `json:"inputs"`
	// Doubts lists what train would stop at, each with the flag that settles it.
	Doubts []string `json:"doubts,omitempty"`
}

func (c *inspectCommand) inspectData(cmd *cobra.Command) error {
	table, err := c.readAll(cmd)
	if err != nil {
		return err
	}
	schema, doubts, err := feature.Inspect(table, configure.FeatureOptions(&c.config))
	d := dataDescription{Schema: schema}
	for _, doubt := range doubts {
		d.Doubts = append(d.Doubts, setting.Phrase(doubt.Error(), setting.Flag))
	}
	defer func() {
		for _, doubt := range d.Doubts {
			notef(cmd, "train would stop at this: %s", doubt)
		}
	}()
	if err != nil {
		return err
	}
	d.Inputs = schema.Width()
	w := cmd.OutOrStdout()
	if c.json {
		return printJSON(w, d)
	}
	fmt.Fprintf(w, "%s, read as %s each\n\n", cells.Counted(schema.Rows, "row"), cells.Counted(d.Inputs, "input value"))
	return printColumns(w, schema)
}

func printModel(w io.Writer, model *evoae.Model) error {
	d := model.Describe()
	facts := [][2]string{{"model", describeNetwork(d)}, {"trained by", describeTraining(d.Training)}}
	if d.Bytes > 0 {
		facts = append(facts, [2]string{"code", fmt.Sprintf("%s, at a default effort of %d", cells.Counted(d.Bytes, "byte"), d.Effort)})
	}
	if d.Normal != "" {
		facts = append(facts, [2]string{"normal class", d.Normal})
	}
	if d.Anomalous != "" {
		facts = append(facts, [2]string{"known anomalies", d.Anomalous})
	}
	if c := d.Calibration; c != nil && c.Checks != nil {
		facts = append(facts, [2]string{"checks", strings.Join(c.Checks, ", ")})
	}
	if c := d.Calibration; c != nil {
		facts = append(facts, [2]string{"threshold", fmt.Sprintf("score %.4g flags %s of normal rows; set on %s",
			c.Threshold, percent(c.FalseAlarmRate), cells.Counted(c.Rows, c.Source+" row"))})
	}
	for _, note := range d.Training.Notes {
		facts = append(facts, [2]string{"note", withFlags(note)})
	}
	if err := terminal.Facts(w, facts); err != nil {
		return err
	}
	fmt.Fprintln(w)
	if err := printLayers(w, d); err != nil {
		return err
	}
	fmt.Fprintln(w)
	return printColumns(w, model.Schema())
}

func printLayers(w io.Writer, d evoae.Description) error {
	rows := [][]string{{"layer", "operation", "inputs", "outputs", "activation", "weights", "zeros", "density", "bytes", "stored"}}
	if d.Members > 1 {
		rows[0][0] = "first network"
	}
	for _, l := range d.Layers {
		if l.Member > 0 {
			continue
		}
		stored := "dense"
		switch {
		case l.Tied:
			stored = "tied"
		case l.Weights == 0:
			stored = ""
		case l.Sparse:
			stored = "sparse"
		}
		rows = append(rows, []string{l.Name, l.Operation, cells.Thousands(l.Inputs), cells.Thousands(l.Outputs), l.Activation,
			cells.Thousands(l.Weights), cells.Thousands(l.ZeroWeights), percent(l.Density), cells.Thousands(l.Bytes), stored})
	}
	return terminal.Table(w, rows)
}

// printColumns gives a line to each column, but one line to all of an image's
// pixels, and to the middle of a long run of plain numbers.
func printColumns(w io.Writer, s *feature.Schema) error {
	const mostNumbersShown = 100
	rows := [][]string{{"#", "column", "role", "kind", "read as"}}
	for i := 0; i < len(s.Columns); i++ {
		c := s.Columns[i]
		row := []string{strconv.Itoa(i + 1), c.Name, string(c.Role), string(c.Kind), s.Describe(i)}
		run := slices.IndexFunc(s.Columns[i:], func(c feature.Column) bool { return c.Role != feature.Input || c.Kind != feature.Number })
		if run < 0 {
			run = len(s.Columns) - i
		}
		if im := s.Image; run > 1 && (im != nil || i >= mostNumbersShown) {
			i += run - 1
			row[0], row[1] = fmt.Sprintf("%s-%d", row[0], i+1), c.Name+" to "+s.Columns[i].Name
			if im != nil {
				row[4] = fmt.Sprintf("%d×%d pixels, %s, scale %s", im.Width, im.Height, cells.Counted(im.Channels, "channel"), describeScale(s))
			} else {
				row[4] = "--json lists each"
			}
		}
		rows = append(rows, row)
	}
	return terminal.Table(w, rows)
}

func describeScale(s *feature.Schema) string {
	if first := s.Inputs()[0]; s.Scale == "image" {
		return fmt.Sprintf("%.6g to %.6g", first.Offset, first.Offset+first.Scale)
	}
	return s.Scale
}
