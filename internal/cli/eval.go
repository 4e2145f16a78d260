package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/cli/terminal"
)

// mostClassesShown limits the tables of classes in text; --json has them whole.
const mostClassesShown = 30

// labelledInput is data whose labels may tell anomalies from normal rows.
type labelledInput struct {
	input
	labels evoae.EvalOptions
}

func (in *labelledInput) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&in.options.Label, "label", "", "`COL` that holds the labels, if not the one that training used")
	in.addLabelsFlag(cmd)
	cmd.Flags().StringArrayVar(&in.labels.MapLabels, "map-label", nil, "read a label as a trained class: `LABEL=CLASS`; repeat for more")
	addClassFlags(cmd, &in.labels.Normal, &in.labels.Anomalous)
	addRateFlag(cmd, &in.labels.FalseAlarmRate)
	cmd.MarkFlagsMutuallyExclusive("label", "labels")
	in.addThreadsFlag(cmd)
	in.addFormatFlags(cmd)
	in.addFittingFlags(cmd)
}

func addClassFlags(cmd *cobra.Command, normal, anomalous *string) {
	cmd.Flags().StringVar(normal, "normal", "", "`CLASS` of normal rows; every other counts as an anomaly")
	cmd.Flags().StringVar(anomalous, "anomalous", "", "`CLASS` of anomalies; all other rows count as normal")
	cmd.MarkFlagsMutuallyExclusive("normal", "anomalous")
}

func (in *labelledInput) open(cmd *cobra.Command, args []string) (*evoae.Model, error) {
	if err := checkRate(cmd, in.labels.FalseAlarmRate); err != nil {
		return nil, err
	}
	return in.openModel(args)
}

func (in *labelledInput) eachChunk(cmd *cobra.Command, add func(*feature.Table) error) error {
	defer in.showProgress(cmd).Stop()
	for chunk, err := range in.chunks(cmd) {
		if err == nil {
			err = add(chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type evalCommand struct {
	labelledInput
	json bool
}

func newEvalCommand() *cobra.Command {
	var c evalCommand
	cmd := &cobra.Command{
		Use:   "eval MODEL DATA...",
		Short: "Measure a model's error, accuracy or anomaly detection",
		Long: `Measure how well a model rebuilds rows: mse, mae and rmse are means per value,
in scaled units. With labels, also measure its classifier, class by class, or how
well its scores tell anomalies from normal rows, at several false-alarm rates.` + dataHelp,
		Example: `  evoae eval digits.evoae digits
  evoae eval sensors.evoae checked.csv --label state --normal ok --json`,
		Args: Arguments("MODEL", "DATA..."),
		RunE: c.run,
	}
	c.addFlags(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print the result as JSON")
	return cmd
}

func (c *evalCommand) run(cmd *cobra.Command, args []string) error {
	model, err := c.open(cmd, args)
	if err != nil {
		return err
	}
	result, err := c.evaluate(cmd, model)
	if err != nil {
		return err
	}
	printNotes(cmd, result.Notes)
	if c.json {
		return printJSON(cmd.OutOrStdout(), result)
	}
	w := cmd.OutOrStdout()
	return errors.Join(printEvaluation(w, result), printClasses(w, result.Classification), printConfusion(w, result.Classification), printRates(w, result.Detection))
}

func (c *evalCommand) evaluate(cmd *cobra.Command, model *evoae.Model) (evoae.Evaluation, error) {
	evaluator, err := model.NewEvaluator(c.labels)
	if err != nil {
		return evoae.Evaluation{}, err
	}
	if err := c.eachChunk(cmd, evaluator.Add); err != nil {
		return evoae.Evaluation{}, err
	}
	return evaluator.Result()
}

func printEvaluation(w io.Writer, e evoae.Evaluation) error {
	figure := func(value float64) string { return fmt.Sprintf("%.6g", value) }
	facts := [][2]string{{"rows", cells.Thousands(e.Rows)}, {"mse", figure(e.MSE)}, {"mae", figure(e.MAE)}, {"rmse", figure(e.RMSE)}}
	if e.Classification != nil {
		facts = append(facts, [2]string{"accuracy", percent(e.Accuracy) + " of " + cells.Counted(e.Labelled, "labelled row")})
	}
	if e.Detection != nil {
		facts = append(facts, [][2]string{
			{"ROC-AUC", fmt.Sprintf("%.4f", e.ROCAUC)},
			{"average precision", fmt.Sprintf("%.4f", e.AveragePrecision)},
			{"anomalies flagged", percent(e.Recall) + " of " + cells.Thousands(e.Anomalies)},
			{"normal rows flagged", percent(e.FalseAlarms)},
		}...)
	}
	return terminal.Facts(w, facts)
}

// printClasses lists the classes, or the hardest to find where there are many.
func printClasses(w io.Writer, c *evoae.Classification) error {
	if c == nil {
		return nil
	}
	classes, title := slices.DeleteFunc(slices.Clone(c.PerClass), func(r evoae.ClassResult) bool { return r.Rows == 0 }), "class"
	if len(classes) > mostClassesShown {
		slices.SortStableFunc(classes, func(a, b evoae.ClassResult) int { return cmp.Compare(a.Recall, b.Recall) })
		classes, title = classes[:mostClassesShown], "classes of lowest recall"
	}
	rows := [][]string{{title, "rows", "recall", "precision"}}
	for _, r := range classes {
		rows = append(rows, []string{r.Class, cells.Thousands(r.Rows), percent(r.Recall), percent(r.Precision)})
	}
	fmt.Fprintln(w)
	return terminal.Table(w, rows)
}

func printRates(w io.Writer, d *evoae.Detection) error {
	if d == nil {
		return nil
	}
	rows := [][]string{{"false-alarm rate", "threshold", "normal rows flagged", "recall", "precision"}}
	for _, p := range d.Rates {
		precision := percent(p.Precision)
		if p.Recall+p.FalseAlarms == 0 {
			precision = "none flagged"
		}
		rows = append(rows, []string{fmt.Sprint(p.FalseAlarmRate), fmt.Sprintf("%.4g", p.Threshold), percent(p.FalseAlarms), percent(p.Recall), precision})
	}
	fmt.Fprintln(w)
	return terminal.Table(w, rows)
}

func printConfusion(w io.Writer, c *evoae.Classification) error {
	if c == nil || len(c.Confusion) > mostClassesShown || c.Confusion == nil {
		return nil
	}
	rows := [][]string{append([]string{`true \ predicted`}, c.Classes...)}
	for i, counts := range c.Confusion {
		row := []string{c.Classes[i]}
		for _, count := range counts {
			row = append(row, cells.Thousands(count))
		}
		rows = append(rows, row)
	}
	fmt.Fprintln(w)
	return terminal.Table(w, rows)
}
