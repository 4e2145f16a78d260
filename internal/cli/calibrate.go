package cli

import (
	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
)

type calibrateCommand struct {
	labelledInput
	output string
}

func newCalibrateCommand() *cobra.Command {
	var c calibrateCommand
	cmd := &cobra.Command{
		Use:   "calibrate MODEL [DATA...] -o MODEL2",
		Short: "Store a new anomaly threshold, without retraining",
		Long: `Write a copy of a model with a new threshold. With DATA, the threshold and the
tail probabilities come from those rows, which should be normal and not trained
on; rows that their labels mark as anomalies do not count. Without DATA, only
the false-alarm rate changes.` + dataHelp,
		Example: `  evoae calibrate sensors.evoae last-week.csv -o recalibrated.evoae
  evoae calibrate sensors.evoae --false-alarm-rate 0.001 -o quiet.evoae`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && cmd.Flags().Changed("false-alarm-rate") {
				return nil
			}
			return Arguments("MODEL", "DATA...")(cmd, args)
		},
		RunE: c.run,
	}
	cmd.Flags().StringVarP(&c.output, "output", "o", "", "write the model to `FILE`, which may be MODEL itself")
	c.addFlags(cmd)
	return cmd
}

func (c *calibrateCommand) run(cmd *cobra.Command, args []string) error {
	if c.output == "" || c.output == "-" {
		return usageErrorf("name the new model with -o, such as -o recalibrated.evoae")
	}
	if err := checkWithoutData(cmd.Flags(), "output", "false-alarm-rate"); err != nil && len(args) == 1 {
		return err
	}
	before, err := c.open(cmd, args)
	if err != nil {
		return err
	}
	if err := checkOutputOf(model.FileKind, c.output, c.sources()...); err != nil {
		return err
	}
	after, err := c.calibrate(cmd, before)
	if err != nil {
		return err
	}
	if err := after.Save(c.output); err != nil {
		return err
	}
	old, now := before.Describe().Calibration, after.Describe().Calibration
	notef(cmd, "saved %s: score %.4g flags %s of normal rows, as calibrated on %s; the threshold was %.4g",
		c.output, now.Threshold, percent(now.FalseAlarmRate), cells.Counted(now.Rows, now.Source+" row"), old.Threshold)
	printNotes(cmd, anomaly.RoughNotes(now.Rows, now.FalseAlarmRate))
	return nil
}

func (c *calibrateCommand) calibrate(cmd *cobra.Command, m *evoae.Model) (*evoae.Model, error) {
	if len(c.paths) == 0 {
		return m.WithFalseAlarmRate(c.labels.FalseAlarmRate)
	}
	calibrator, err := m.NewCalibrator(c.labels)
	if err != nil {
		return nil, err
	}
	if err := c.eachChunk(cmd, calibrator.Add); err != nil {
		return nil, err
	}
	return calibrator.Model()
}
