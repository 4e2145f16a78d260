package anomaly

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
)

// DefaultFalseAlarmRate is the share of normal rows that is flagged unless the user sets another.
const DefaultFalseAlarmRate = 0.01

// ReliableRows returns how many calibration rows a reliable threshold takes: enough for five to pass it.
func ReliableRows(rate float64) int { return int(min(math.Round(5/rate), math.MaxInt32)) }

// A StandIn is trained like a model, but without some rows. Its scores for those
// count like the model's own for fresh rows, so that a small table can serve
// whole both for training and for the threshold.
type StandIn struct {
	// Scorer, if nil, is defined from Members and the rows that they were Trained on.
	Scorer         *Scorer
	Members        []model.Member
	Trained, Fresh model.Sample
}

// Evidence is what a calibration is made from.
type Evidence struct {
	// Trained is the rows that the model was trained on, and Fresh normal rows that it was not.
	Trained, Fresh model.Sample
	// Source says where the fresh rows came from. Without any, Trained has to serve.
	Source string
	// FalseAlarmRate is the rate to store; zero means the default.
	FalseAlarmRate float64
	// Screen leaves out the fresh rows that are plainly anomalies themselves.
	Screen bool

	// Scorer, if not nil, is what [Define] has made of the model's members.
	Scorer   *Scorer
	StandIns []StandIn
}

const (
	// Past these counts, more rows would change the estimates too little to repay their time.
	scaleRows   = 1024
	minTailRows = 4096
	maxTailRows = 1 << 17
	// For wide tables and large networks, rows × features is kept to about
	// scaleValues, and rows × parameters to tailProducts.
	scaleValues  = 1 << 17
	tailProducts = 1 << 33
)

// Define returns a scorer for some networks, from the rows that they were trained
// on. It has no tail yet. Units, if not nil, are those that the networks were trained in.
func Define(pool *parallel.Pool, schema *feature.Schema, members []model.Member, trained model.Sample, units *Units) (*Scorer, error) {
	if trained.Len() == 0 {
		return nil, errors.New("there are no rows to calibrate on")
	}
	draft := &model.Model{Schema: schema, Members: members}
	r, err := model.NewRunner(draft)
	if err != nil {
		return nil, err
	}
	c, sizes := &model.Calibration{}, slices.Repeat([]float32{1}, schema.Width())
	draft.Calibration = c
	if c.Low, c.High = findBounds(trained, units); units != nil {
		sizes = units.Unit
	}
	if r.Networks()[0].Convolutional() { // Any pixel may be as dark or as bright as any other has been.
		kernel.Clamp(c.Low, slices.Min(c.Low), slices.Min(c.Low))
		kernel.Clamp(c.High, slices.Max(c.High), slices.Max(c.High))
	}
	trained = trained.Thinned(min(scaleRows, max(128, scaleValues/schema.Width())))
	c.Weights = weighErrors(pool, NewScorer(r), trained, sizes)
	s := NewScorer(r)
	priceSurprises(pool, s, trained, sizes)
	return s, nil
}

// WithDetector returns a scorer that adds a detector to a copy of what [Define] has made.
// Calibrate divides the weights of unsupervised parts by their spreads, and sets the tails.
func WithDetector(s *Scorer, d *model.Detector) *Scorer {
	draft, c := &model.Model{Schema: s.model.Schema, Members: s.model.Members}, *s.model.Calibration
	r, _ := model.NewRunner(draft) // Define has checked the members.
	draft.Calibration, c.Detector, c.Missing = &c, d, slices.Clone(c.Missing)
	priceGaps(draft, detectorAlarm)
	return NewScorer(r)
}

// Calibrate sets the model's calibration. The result does not depend on the pool's size.
func Calibrate(pool *parallel.Pool, m *model.Model, e Evidence) (err error) {
	if e.Fresh.Len() == 0 && len(e.StandIns) == 0 {
		e.Fresh, e.Source = e.Trained, model.Trained
	}
	scorers := append([]StandIn{{e.Scorer, m.Members, e.Trained, e.Fresh}}, e.StandIns...)
	var fresh, seen []kernel.Matrix
	for i := range scorers {
		s := &scorers[i]
		if s.Scorer == nil {
			if s.Scorer, err = Define(pool, m.Schema, s.Members, s.Trained, nil); err != nil {
				return err
			}
		}
		rows := s.Fresh.Thinned(tailRows(s.Scorer))
		if fresh = append(fresh, measureSample(pool, s.Scorer, rows)); i > 0 {
			seen = append(seen, measureSample(pool, scorers[0].Scorer, rows))
		}
	}
	c, values := scorers[0].Scorer.model.Calibration, joinValues(fresh)
	var episode span
	if e.Source == model.Periods {
		episode = findEpisode(values)
		values = without(values, episode)
	}
	if e.Screen {
		values = withoutOutliers(values)
	}
	if c.Detector != nil {
		calibrateChecks(c.Detector, values)
	}
	scores := sortedScores(c.Detector, values)
	if seen != nil && e.Fresh.Len() == 0 {
		// Rank for rank the stand-ins' scores are raised to the model's own for the same rows, which it has
		// seen, and so cannot overrate. Else, on a table of few distinct rows, a common row could score just above all.
		for i, score := range sortedScores(c.Detector, without(joinValues(seen), episode)) {
			scores[i] = max(scores[i], score)
		}
	}
	SetTail(c, scores, e.Source)
	c.FalseAlarmRate, m.Calibration = cmp.Or(e.FalseAlarmRate, DefaultFalseAlarmRate), c
	priceNovelty(m, Normals{})
	_, err = m.Networks()
	return err
}

// SetTail sorts the scores of normal rows, of which there is at least one, and makes them the tail of c.
func SetTail(c *model.Calibration, scores []float32, source string) {
	c.Source, c.Rows, c.Tail, c.Bounded = source, len(scores), newTail(scores), true
}

// RoughNotes warns if a threshold at some rate rests on too few rows.
func RoughNotes(rows int, rate float64) []string {
	if reliable := ReliableRows(rate); rows < reliable {
		return []string{fmt.Sprintf("so few rows give only a rough threshold; a reliable one at this rate takes %d or more", reliable)}
	}
	return nil
}

func tailRows(s *Scorer) int {
	parameters := 0
	for _, net := range s.runner.Networks() {
		parameters += net.Size
	}
	return min(maxTailRows, max(minTailRows, tailProducts/parameters))
}

func sortedScores(d *model.Detector, values kernel.Matrix) []float32 {
	scores := make([]float32, values.Cols)
	combine(scores, d, values)
	kernel.Sort(scores)
	return scores
}

// Scores returns the scores of a sample, by a scorer that has no detector or a calibrated one.
func Scores(pool *parallel.Pool, s *Scorer, rows model.Sample) []float32 {
	scores := make([]float32, rows.Len())
	combine(scores, s.model.Calibration.Detector, measureSample(pool, s, rows))
	return scores
}

// measureSample returns values as a Batch has them.
func measureSample(pool *parallel.Pool, s *Scorer, rows model.Sample) kernel.Matrix {
	parts := 1
	if d := s.model.Calibration.Detector; d != nil {
		parts = len(d.Parts)
	}
	values := kernel.NewMatrix(parts+1, rows.Len())
	eachBatch(pool, s, rows, func(b *Batch, first int) {
		b.measure()
		kernel.Copy(values.ColRange(first, first+b.values.Cols), b.values)
	})
	return values
}

// eachBatch calls visit with every block of a sample, not yet scored, and the index of its first row.
func eachBatch(pool *parallel.Pool, s *Scorer, rows model.Sample, visit func(b *Batch, first int)) {
	size := s.runner.BlockRows()
	pool.Run(kernel.CeilDiv(rows.Len(), size), func(_, index int) {
		b := s.gather(rows, index*size, min((index+1)*size, rows.Len()))
		defer b.Release()
		visit(b, index*size)
	})
}

// joinValues puts matrices side by side.
func joinValues(list []kernel.Matrix) kernel.Matrix {
	var data []float32
	for part := range list[0].Rows {
		for _, values := range list {
			if values.Cols > 0 {
				data = append(data, values.Row(part)...)
			}
		}
	}
	return kernel.View(data, list[0].Rows, len(data)/list[0].Rows)
}
