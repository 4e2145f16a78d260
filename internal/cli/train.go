package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/cli/terminal"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/memory"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/train"
)

// Files of an unfinished run lie beside its model, under these suffixes.
const (
	checkpointSuffix = ".checkpoint"
	partialSuffix    = ".partial"
)

type trainCommand struct {
	input
	config                   evoae.Config
	output, from, validation string
	json, show               bool
}

func newTrainCommand() *cobra.Command {
	var c trainCommand
	cmd := &cobra.Command{
		Use:   "train DATA... -o MODEL",
		Short: "Train a model on a table or on images",
		Long:  "Train an autoencoder. Whatever no flag sets is chosen from the data." + dataHelp,
		Example: `  evoae train digits -o digits.evoae --code 8 --show     # codes
  evoae train sales.csv -o sales.evoae --label region    # a classifier
  evoae train sales.csv -o odd.evoae --task anomaly      # unusual rows
  evoae train pump.csv -o pump.evoae --task series       # sensors over time
  evoae train survey.csv -o survey.evoae --task fill     # gaps
  evoae train photos -o clean.evoae --task denoise       # noisy images`,
		Args: Arguments("DATA..."),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "", "write the `MODEL` to this file")
	_ = cmd.MarkFlagRequired("output")
	addSettings(cmd, &c.config)
	flags.StringVar(&c.from, "from", "", "start from the columns and weights of an earlier `MODEL`")
	flags.StringVar(&c.validation, "validation", "", "`DATA` to stop early and set the threshold on, in place of held-out rows")
	flags.BoolVar(&c.show, "show", false, "draw some images beside their reconstructions")
	flags.BoolVar(&c.json, "json", false, "print the result as JSON")
	c.addLabelsFlag(cmd)
	c.addImageFlags(cmd)
	c.addFormatFlags(cmd)
	setSection(cmd, compressSection, "code", "bytes", "label", "finetune")
	setSection(cmd, anomalySection, "normal", "anomalous", "false-alarm-rate")
	setSection(cmd, seriesSection, "group", "window")
	setSection(cmd, columnSection, "ignore", "id", "missing")
	setSection(cmd, mainSection, "image-size")
	setSection(cmd, networkSection, "network", "hidden", "activation", "tied", "sparsity", "from")
	setSection(cmd, trainingSection, "loss", "layerwise", "precision", "balance", "evaluations", "generations", "epochs", "population", "set", "validation")
	setSection(cmd, readingSection, "scale", "not-missing", "type", "labels")
	setSection(cmd, runSection, "threads", "checkpoint-every", "json")
	return cmd
}

func (c *trainCommand) run(cmd *cobra.Command, args []string) error {
	c.paths = args
	if err := c.prepare(); err != nil {
		return err
	}
	if err := checkTaskFlags(cmd.Flags(), configure.Task(&c.config)); err != nil {
		return err
	}
	table, err := c.load(cmd)
	if err != nil {
		return err
	}
	if c.show && table.Image() == nil {
		return errNotImages
	}
	memory.HoldLargeData()
	model, elapsed, err := c.train(cmd, table)
	switch {
	case err != nil && cmd.Context().Err() != nil:
		return c.keepUnfinished(cmd, model, err)
	case err != nil:
		return asFlagError(err)
	}
	if err := model.Save(c.output); err != nil {
		return err
	}
	c.removeUnfinished(cmd)
	return c.report(cmd, model, table, elapsed)
}

// prepare refuses whatever can be refused before the data is read.
func (c *trainCommand) prepare() error {
	if c.output == "-" {
		return usageErrorf("a model needs a file name, not -")
	}
	if err := limitThreads(c.config.Threads); err != nil {
		return err
	}
	if atomicfile.Replaceable(c.output) {
		c.config.Checkpoints = c.checkpoint()
	}
	if err := checkOutputOf(model.FileKind, c.output, append(c.sources(), c.from, c.validation)...); err != nil {
		return err
	}
	if err := train.Check(c.config); err != nil || c.config.Checkpoints == nil {
		return asFlagError(err)
	}
	if c.hasCheckpoint() && !c.config.Resume {
		return fmt.Errorf("%s: %w", c.checkpoint(), evoae.ErrCheckpointExists)
	}
	if c.config.Resume {
		atomicfile.RemoveLeftovers(string(c.checkpoint())) // Each kill may have left one of full size.
	}
	return checkOutput(string(c.checkpoint()))
}

func (c *trainCommand) checkpoint() evoae.CheckpointFile {
	return evoae.CheckpointFile(c.output + checkpointSuffix)
}

func (c *trainCommand) hasCheckpoint() bool {
	_, err := os.Stat(string(c.checkpoint()))
	return err == nil
}

func (c *trainCommand) load(cmd *cobra.Command) (*feature.Table, error) {
	c.options.ID, c.options.Type, c.options.Threads = c.config.ID, c.config.Type, c.config.Threads
	if c.from == "" {
		c.options.Ignore, c.options.Label = c.config.Ignore, c.config.Label
	} else {
		earlier, err := evoae.Load(c.from)
		if err != nil {
			return nil, err
		}
		c.config.From, c.options.Schema = earlier, earlier.Schema()
	}
	table, err := c.readTrainingRows(cmd)
	if err != nil || c.validation == "" {
		return table, err
	}
	validation := input{paths: []string{c.validation}, options: c.options}
	validation.options.Labels = ""
	c.config.Validation, err = validation.readAll(cmd)
	return table, err
}

func (c *trainCommand) train(cmd *cobra.Command, table *feature.Table) (model *evoae.Model, elapsed time.Duration, err error) {
	const activity = "training"
	progress := terminal.StartProgress(cmd.ErrOrStderr(), activity)
	defer progress.Stop()
	c.config.Progress = func(p evoae.Progress) {
		if p.Note != "" {
			notef(cmd, "%s", p.Note)
			return
		}
		elapsed = p.Elapsed
		if !progress.Due() {
			return
		}
		status := fmt.Sprintf("%s %.4g", p.LossName, p.Loss)
		if p.Phase != "" && p.Phase != activity {
			status += ", " + p.Phase
		}
		progress.Update(p.Done, status)
	}
	model, err = evoae.Train(cmd.Context(), table, c.config)
	return model, elapsed, err
}

// keepUnfinished saves what an interrupted run has, and says how to go on.
func (c *trainCommand) keepUnfinished(cmd *cobra.Command, best *evoae.Model, stopped error) error {
	if c.config.Checkpoints == nil {
		return stopped
	}
	if best != nil {
		if err := best.Save(c.output + partialSuffix); err != nil {
			notef(cmd, "%v", err)
		} else {
			notef(cmd, "saved the best model so far as %s", c.output+partialSuffix)
		}
	}
	if c.hasCheckpoint() {
		notef(cmd, "add --resume to the same command to continue from %s", c.checkpoint())
	}
	return stopped
}

// removeUnfinished clears away what earlier stages of this run left.
func (c *trainCommand) removeUnfinished(cmd *cobra.Command) {
	if c.config.Checkpoints == nil {
		return
	}
	if c.config.Resume && c.hasCheckpoint() && c.from != c.output+partialSuffix {
		_ = os.Remove(c.output + partialSuffix)
	}
	if err := c.checkpoint().Remove(); err != nil {
		notef(cmd, "the model is saved, but its checkpoint is still there: %v", err)
	}
	for _, suffix := range []string{"", checkpointSuffix, partialSuffix} {
		atomicfile.RemoveLeftovers(c.output + suffix)
	}
}

// trainResult is the output of train --json.
type trainResult struct {
	Model   string  `json:"model"`
	Seconds float64 `json:"seconds"`
	evoae.Training
	Inputs      int `json:"inputs"`
	Code        int `json:"code"`
	Weights     int `json:"weights"`
	ZeroWeights int `json:"zero_weights"`
}

func (c *trainCommand) report(cmd *cobra.Command, model *evoae.Model, table *feature.Table, elapsed time.Duration) error {
	results := cmd.OutOrStdout()
	if isStandardOutput(c.output) {
		results = cmd.ErrOrStderr()
	}
	d := describe(model)
	if !c.json {
		return errors.Join(c.preview(results, model, table), c.summarise(results, d, elapsed))
	}
	d.Training.Curve = nil
	result := trainResult{c.output, elapsed.Seconds(), d.Training, d.Inputs, d.Code, d.Weights, d.ZeroWeights}
	return errors.Join(c.preview(cmd.ErrOrStderr(), model, table), printJSON(results, result))
}

func (c *trainCommand) preview(w io.Writer, model *evoae.Model, table *feature.Table) error {
	if !c.show {
		return nil
	}
	return showReconstructions(w, model, table)
}

func (c *trainCommand) summarise(w io.Writer, d evoae.Description, elapsed time.Duration) error {
	_, err := fmt.Fprintf(w, "saved %s: %s\ntrained in %s by %s\n", terminal.Text(c.output), describeNetwork(d), roundDuration(elapsed), describeTraining(d.Training))
	return err
}
