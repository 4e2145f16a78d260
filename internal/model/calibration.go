package model

import (
	"errors"
	"fmt"
)

// DefaultFalseAlarmRate is the share of normal rows that is flagged unless the user sets another.
const DefaultFalseAlarmRate = 0.01

// Where the rows of a calibration came from.
const (
	HeldOut    = "held-out"   // drawn at random, and not trained on
	Latest     = "latest"     // the latest by a time column, in a run of format version 1
	Periods    = "time-block" // stretches of time from all over the table, not trained on
	Validation = "validation" // supplied by the user
	Trained    = "training"   // trained on, so that new rows are flagged more often than stated
)

// Calibration defines a model's anomaly score, and how rare each score is.
//
// Every member m reconstructs the scaled row x, clamped to [Low, High], as y.
// The score is the sum of one term for each input column. The term of a column
// with a value is the sum, over its features f, of
//
//	log(1 + Σₘ Weights[m,f]·(x[f] − y[m,f])²) + Outside·log(1 + (Beyond[f]·(x[f] − clamped x[f]))²)
//
// The first part is a Cauchy log-likelihood of the errors: heavy-tailed, so
// that one noisy column cannot drown the rest. The second makes sure that a
// value far outside all training values is flagged however wide the table.
type Calibration struct {
	// Source says which Rows the tail probabilities come from.
	Source string `json:"source"`
	Rows   int    `json:"rows"`
	// FalseAlarmRate is the tail probability up to which a row is flagged by default.
	FalseAlarmRate float64 `json:"false_alarm_rate"`
	Tail           Tail    `json:"tail"`
	// Outside weighs the part for values outside the training range.
	Outside float32 `json:"outside"`
	// Unseen is the term of a column that holds a category never seen in training.
	Unseen float32 `json:"unseen"`
	// Bounded says that no tail probability is given below what the Rows can show, or the rate in use.
	Bounded bool `json:"bounded,omitempty"`
	// Detector, if not nil, makes the sum of the terms one of several parts of the score.
	Detector *Detector `json:"detector,omitempty"`

	// Weights has a row of features for each member.
	Weights []float32 `json:"-"`
	// Low, High and Beyond have a value for each feature.
	Low, High, Beyond []float32 `json:"-"`
	// Missing is, for each input column, its term when it has no value, and
	// Typical its mean term in training.
	Missing, Typical []float32 `json:"-"`
}

func (c *Calibration) vectors(m *Model) []vector {
	features, columns := []int{m.Schema.Width()}, []int{len(m.Schema.Inputs())}
	list := []vector{
		{"score.weights", &c.Weights, []int{len(m.Members), m.Schema.Width()}},
		{"score.low", &c.Low, features},
		{"score.high", &c.High, features},
		{"score.beyond", &c.Beyond, features},
		{"score.missing", &c.Missing, columns},
		{"score.typical", &c.Typical, columns},
	}
	if c.Detector != nil {
		list = append(list, c.Detector.vectors(m.Schema.Width())...)
	}
	return list
}

func (c *Calibration) check() error {
	for _, weight := range c.Weights {
		if weight <= 0 {
			return errors.New("its weights must be positive")
		}
	}
	if c.Rows < 1 || c.Outside < 0 || c.Unseen < 0 {
		return errors.New("it counts no rows, or has a negative term")
	}
	if c.Detector != nil {
		if err := c.Detector.check(); err != nil {
			return err
		}
	}
	return errors.Join(CheckRate(c.FalseAlarmRate), c.Tail.check())
}

// CheckRate reports whether rate can be a false-alarm rate.
func CheckRate(rate float64) error {
	if rate > 0 && rate < 1 {
		return nil
	}
	return fmt.Errorf("the false-alarm rate is a share between 0 and 1, such as 0.01, not %v", rate)
}

// Tail gives the probability that a normal row scores at least so much.
//
// Of n rows, the k-th highest is exceeded by a fresh row with probability
// k/(n+1), whatever the distribution. Between such knots the logarithm of the
// probability is linear, and past the last it falls by 1 for each Decay.
type Tail struct {
	Scores []float32 `json:"scores"` // rising
	Ranks  []int     `json:"ranks"`  // rows that scored at least as much; the first is n
	Decay  float64   `json:"decay"`
}

func (t *Tail) check() error {
	if len(t.Scores) == 0 || len(t.Scores) != len(t.Ranks) || t.Ranks[len(t.Ranks)-1] < 1 || t.Decay <= 0 {
		return errors.New("its tail is incomplete")
	}
	for i := 1; i < len(t.Scores); i++ {
		if t.Scores[i] <= t.Scores[i-1] || t.Ranks[i] >= t.Ranks[i-1] {
			return errors.New("its tail is out of order")
		}
	}
	return nil
}
