package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/results"
)

const (
	explainedColumns = 3
	// An endless stream is checked for drift at this interval.
	driftInterval = time.Minute
	// It is counted afresh after this many rows, so that a calm past cannot hide a change.
	driftRows = 10_000
)

type scoreCommand struct {
	stream
	falseAlarmRate float64
	explain        bool
	incidentsPath  string
	heatMapsPath   string

	// certainty is the least tail probability that the calibration can measure.
	certainty                   float64
	rows, flagged, extrapolated int
}

// anomalyCommands lists the commands that concern anomaly scores.
func anomalyCommands() []*cobra.Command {
	return []*cobra.Command{newScoreCommand(), newCalibrateCommand()}
}

func newScoreCommand() *cobra.Command {
	var c scoreCommand
	cmd := &cobra.Command{
		Use:   "score MODEL DATA...",
		Short: "Say how unusual each row is",
		Long: `Write for each row its score (higher is more unusual), anomaly (1 if it is
flagged) and tail_probability (the share of normal rows that score as much).
If far more rows are flagged than should be, name the columns that moved.
On standard input a bad row is flagged and named, and scoring goes on.` + dataHelp,
		Example: `  evoae score sensors.evoae today.csv --explain
  evoae score sensors.evoae today.csv --false-alarm-rate 0.001 -o scores.parquet
  evoae score pump.evoae today.csv -o scores.csv --incidents incidents.csv
  evoae score cloth.evoae today --heat-maps maps`,
		Args: Arguments("MODEL", "DATA..."),
		RunE: c.score,
	}
	c.addFlags(cmd)
	c.addFittingFlags(cmd)
	addRateFlag(cmd, &c.falseAlarmRate)
	cmd.Flags().BoolVar(&c.explain, "explain", false, "name the columns that stand out, with seen and expected values")
	cmd.Flags().StringVar(&c.incidentsPath, "incidents", "", "merge the flags into incidents, and write them to `FILE`")
	cmd.Flags().StringVar(&c.heatMapsPath, "heat-maps", "", "write to `DIR` a grey image for each image, brighter where it stands out")
	return cmd
}

func addRateFlag(cmd *cobra.Command, rate *float64) {
	cmd.Flags().Float64Var(rate, "false-alarm-rate", 0, "`SHARE` of normal rows to flag (default the model's: usually 0.01, or 0.001 for a series)")
}

func checkRate(cmd *cobra.Command, rate float64) error {
	if cmd.Flags().Changed("false-alarm-rate") && !(rate > 0 && rate < 1) {
		return usageErrorf("--false-alarm-rate: %v is not a share between 0 and 1, such as 0.01 for 1%%", rate)
	}
	return nil
}

func (c *scoreCommand) score(cmd *cobra.Command, args []string) error {
	if err := checkRate(cmd, c.falseAlarmRate); err != nil {
		return err
	}
	model, err := c.open(args)
	if err != nil {
		return err
	}
	var maps *heatMapFolder
	if c.heatMapsPath != "" {
		if maps, err = newHeatMapFolder(model, c.heatMapsPath, args); err != nil {
			return err
		}
		defer maps.Discard()
	}
	score, finish, err := c.newScorer(cmd, model)
	if err != nil {
		return err
	}
	var incidents *incidentFile
	if c.incidentsPath != "" {
		if incidents, err = newIncidentFile(model, c.incidentsPath, c.output, args); err != nil {
			return err
		}
		defer incidents.discard()
	}
	calibration := model.Describe().Calibration
	c.certainty = 1 / float64(calibration.Rows+1)
	if calibration.Source == "training" {
		notef(cmd, "the threshold was set on the training rows, so new rows are flagged more often than stated; set it on other rows with \"evoae calibrate\"")
	}
	answer := func(chunk *feature.Table) ([]*feature.Table, error) {
		scores, err := score(chunk)
		if err == nil && maps != nil {
			err = maps.add(chunk, scores)
		}
		if err != nil {
			return nil, err
		}
		if incidents != nil {
			incidents.add(chunk, scores, c.badRows)
		}
		return c.columns(scores)
	}
	if maps == nil { // A row without a map would shift the numbers of the files.
		answer = c.flagBadRows(cmd, model, answer)
	}
	if err = c.run(cmd, c.withIDs(model, answer)); err == nil && maps != nil {
		err = maps.Commit()
	}
	if err == nil && incidents != nil {
		err = incidents.finish(cmd)
	}
	if err != nil {
		return err
	}
	if c.output != "" {
		notef(cmd, "flagged %s of %s", cells.Thousands(c.flagged), cells.Counted(c.rows, "row"))
	}
	if c.extrapolated > 0 {
		notef(cmd, "the tail probability of %s is extrapolated: %d calibration rows can measure none below %.2g",
			cells.Counted(c.extrapolated, "row"), calibration.Rows, c.certainty)
	}
	return errors.Join(finish(), c.badRowsError())
}

// newScorer returns the function that scores each chunk, and one to call after the last.
func (c *scoreCommand) newScorer(cmd *cobra.Command, model *evoae.Model) (score func(*feature.Table) ([]evoae.Score, error), finish func() error, err error) {
	options := evoae.ScoreOptions{FalseAlarmRate: c.falseAlarmRate, HeatMaps: c.heatMapsPath != ""}
	if c.explain || c.incidentsPath != "" {
		options.Explain = explainedColumns
	}
	if model.IsSeries() { // Its drift is one long incident.
		stream, err := model.NewStream(evoae.StreamOptions{ScoreOptions: options})
		return stream.Score, func() error { return nil }, err
	}
	watch := &driftWatch{
		newMonitor: func() (*evoae.Monitor, error) { return model.NewMonitor(options) },
		tell:       func(drift *evoae.Drift) { notef(cmd, "%s", drift) },
		interval:   driftInterval,
	}
	return watch.score, watch.check, watch.restart()
}

func (c *scoreCommand) columns(scores []evoae.Score) ([]*feature.Table, error) {
	for _, score := range scores {
		if score.Anomaly {
			c.flagged++
		}
		if score.TailProbability < c.certainty {
			c.extrapolated++
		}
	}
	c.rows += len(scores)
	return results.Scores(scores, c.explain)
}

// driftWatch scores rows, and tells of drift also on a stream that never ends.
type driftWatch struct {
	newMonitor func() (*evoae.Monitor, error)
	tell       func(*evoae.Drift)
	interval   time.Duration

	monitor *evoae.Monitor
	rows    int
	checked time.Time
}

func (w *driftWatch) restart() (err error) {
	w.rows, w.checked = 0, time.Now()
	w.monitor, err = w.newMonitor()
	return err
}

func (w *driftWatch) score(chunk *feature.Table) ([]evoae.Score, error) {
	scores, err := w.monitor.Score(chunk)
	w.rows += len(scores)
	if err == nil && time.Since(w.checked) >= w.interval {
		err = w.check()
	}
	return scores, err
}

func (w *driftWatch) check() error {
	w.checked = time.Now()
	if drift := w.monitor.Drift(); drift != nil {
		w.tell(drift)
	} else if w.rows < driftRows {
		return nil
	}
	return w.restart()
}
