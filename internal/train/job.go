package train

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/memory"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/optimize"
)

// A job is a request that has been checked, with every default filled in.
type job struct {
	cfg    Config
	method *method
	table  *feature.Table // the training rows
	schema *feature.Schema
	// aside holds the rows that are kept for the anomaly threshold, chosen as asideSource says.
	aside       *feature.Table
	asideSource string
	// labelled says that the table has a label column.
	labelled bool
	// from is Config.From as a model, and fromDigest identifies it.
	from       *model.Model
	fromDigest string
	// net is the network that a method with a fit function trains. It has no classifier.
	net *network.Network
	// choices holds notes on what resolving decided.
	choices []string
}

// Resolve checks c against the table, and returns it with every default filled
// in. It finds what Train would refuse, without training.
func Resolve(t *feature.Table, c Config) (Config, error) {
	j, err := newJob(t, c)
	if err != nil {
		return c, err
	}
	return j.cfg, nil
}

// Check refuses what is wrong with c whatever the data, so that a caller can
// fail before reading any.
func Check(c Config) error {
	_, err := c.check()
	return err
}

// maxThreads is far above any machine, and keeps per-thread memory in bounds.
const maxThreads = 4096

func (c *Config) check() (*method, error) {
	for _, f := range c.fields() {
		if err := f.check(); err != nil {
			return nil, err
		}
	}
	switch {
	case slices.ContainsFunc(c.Hidden, func(width int) bool { return width < 1 }):
		return nil, badSetting("hidden", "every width must be at least 1")
	case c.Code > 0 && len(c.Hidden) > 0 && c.Code != c.Hidden[len(c.Hidden)-1]:
		return nil, badSetting("code", "%d differs from the last of --hidden, which is the code; set one of them", c.Code)
	case c.Sparsity >= 1:
		return nil, badSetting("sparsity", "%v is not a share below 1, such as 0.9", c.Sparsity)
	case c.FalseAlarmRate >= 1:
		return nil, badSetting("false-alarm-rate", "%v is not a share below 1, such as 0.01", c.FalseAlarmRate)
	case c.Normal != "" && c.Task != anomalyTask:
		return nil, badSetting("normal", "needs --task anomaly")
	case c.LossFunc != nil && c.Loss != "":
		return nil, badSetting("loss", "%s is set beside a LossFunc; set one of them", c.Loss)
	case c.Threads > maxThreads:
		return nil, badSetting("threads", "%d is above the limit of %d", c.Threads, maxThreads)
	case c.Resume && c.Checkpoints == nil:
		return nil, badSetting("resume", "this run keeps no checkpoints")
	}
	m, err := chooseMethod(c)
	if err != nil {
		return nil, err
	}
	return m, m.check(c)
}

func newJob(t *feature.Table, c Config) (*job, error) {
	m, err := c.check()
	if err = cmp.Or(err, kernel.Check()); err != nil {
		return nil, err
	}
	if t == nil {
		return nil, errors.New("there is no table to train on")
	}
	// Defaults must not reach the caller's map.
	set := map[string]float64{}
	maps.Copy(set, c.Set)
	c.Method, c.Set = m.name, set
	j := &job{cfg: c, method: m, table: t}
	if err := j.fitSchema(); err != nil {
		return nil, err
	}
	if err := memory.Check(j.dataBytes()); err != nil {
		return nil, fmt.Errorf("training on %d rows of %d values %w; use fewer rows", j.table.Len(), j.schema.Width(), err)
	}
	if err := j.resolveClassifier(); err != nil {
		return nil, err
	}
	if err := m.resolve(j); err != nil {
		return nil, err
	}
	j.fillSet(m.settings)
	if err := j.resolveFinetune(); err != nil {
		return nil, err
	}
	return j, nil
}

func (j *job) fitSchema() (err error) {
	if j.cfg.From != nil {
		err = j.readFrom()
	}
	if err == nil {
		err = j.keepNormalRows()
	}
	if err == nil && j.schema == nil {
		j.schema, err = feature.Fit(j.table, j.cfg.FeatureOptions())
	}
	if err == nil {
		j.setAside()
	}
	return err
}

// FeatureOptions returns the settings that say how a table's columns are read.
func (c *Config) FeatureOptions() feature.Options {
	return feature.Options{
		Scale: c.Scale, Label: c.Label, Ignore: c.Ignore, ID: c.ID,
		Missing: c.Missing, NotMissing: c.NotMissing, Type: c.Type,
	}
}

// fillSet gives the settings that are not set their defaults.
func (j *job) fillSet(settings []optimize.Setting) {
	for _, s := range settings {
		if _, given := j.cfg.Set[s.Name]; !given {
			j.cfg.Set[s.Name] = s.Default
		}
	}
}

// choose notes a decision for the user and for the model.
func (j *job) choose(format string, args ...any) {
	j.choices = append(j.choices, fmt.Sprintf(format, args...))
}

// dataBytes is the size of the scaled training rows.
func (j *job) dataBytes() int64 { return 4 * int64(j.table.Len()) * int64(j.schema.Width()) }

// checkMemory refuses a population that needs bytes beyond the data's, if they do not fit.
func (j *job) checkMemory(bytes float64) error {
	if err := memory.Check(int64(min(bytes+float64(j.dataBytes()), 1<<62))); err != nil {
		if j.cfg.Population > 1 {
			return fmt.Errorf("a population of %d networks with %d parameters each %w; lower --population or --hidden", j.cfg.Population, j.net.Size, err)
		}
		return fmt.Errorf("a network with %d parameters %w; lower --hidden", j.net.Size, err)
	}
	return nil
}

// customLoss is the name under which a LossFunc is reported.
const customLoss = "custom"

func (c *Config) lossName() string {
	if c.LossFunc != nil {
		return customLoss
	}
	return c.Loss
}

// loss returns the named loss of a resolved Config, and MSE beside a LossFunc.
func (c *Config) loss() (loss network.Loss) {
	_ = loss.UnmarshalText([]byte(c.Loss)) // check has seen the name
	return loss
}
