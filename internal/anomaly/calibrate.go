package anomaly

import (
	"cmp"
	"errors"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/parallel"
)

// DefaultFalseAlarmRate is the share of normal rows that is flagged unless the user sets another.
const DefaultFalseAlarmRate = 0.01

// A Fold is some networks, the rows that they were trained on, and normal rows that they were not.
type Fold struct {
	Members        []model.Member
	Trained, Fresh model.Sample
}

// Evidence is what a calibration is made from.
type Evidence struct {
	// Trained is the rows that the model was trained on. They give each
	// feature's range and the usual size of its error.
	Trained model.Sample
	// Fresh is normal rows that the model was not trained on.
	Fresh model.Sample
	// StandIns have the model's shape and were trained like it, each without some
	// rows. Their scores for those rows count like the model's own for Fresh, so
	// that a small table can serve whole both for training and for the threshold.
	StandIns []Fold
	// Source says where the fresh rows came from. Without any, Trained has to serve.
	Source string
	// Units, if not nil, holds each feature's natural unit. Nil means 1.
	Units []float32
	// FalseAlarmRate is the rate to store; zero means the default.
	FalseAlarmRate float64
}

const (
	// Past these counts, more rows would change the estimates too little to repay their time.
	scaleRows   = 2048
	minTailRows = 4096
	maxTailRows = 1 << 17
	// For wide tables and large networks, rows × features is kept to about
	// scaleValues, and rows × parameters to tailProducts.
	scaleValues  = 1 << 20
	tailProducts = 1 << 33
)

// Calibrate sets the model's calibration. The result does not depend on the pool's size.
func Calibrate(pool *parallel.Pool, m *model.Model, e Evidence) error {
	if e.Fresh.Len() == 0 && len(e.StandIns) == 0 {
		e.Fresh, e.Source = e.Trained, model.Trained
	}
	own, err := defineScore(pool, m.Schema, Fold{Members: m.Members, Trained: e.Trained}, e.Units)
	if err != nil {
		return err
	}
	scores, err := standInScores(pool, own, e)
	if err != nil {
		return err
	}
	c := own.model.Calibration
	scores = append(scores, freshScores(pool, own, e.Fresh)...)
	c.Source, c.Rows, c.Tail = e.Source, len(scores), newTail(scores)
	c.FalseAlarmRate = cmp.Or(e.FalseAlarmRate, DefaultFalseAlarmRate)
	priceNovelty(own.model)
	if _, err := own.model.Networks(); err != nil {
		return err
	}
	m.Calibration = c
	return nil
}

// defineScore returns a scorer for a fold's members, from the rows that they were trained on.
func defineScore(pool *parallel.Pool, schema *feature.Schema, fold Fold, units []float32) (*Scorer, error) {
	if fold.Trained.Len() == 0 {
		return nil, errors.New("there are no rows to calibrate on")
	}
	draft := &model.Model{Schema: schema, Members: fold.Members}
	r, err := model.NewRunner(draft)
	if err != nil {
		return nil, err
	}
	if units == nil {
		units = slices.Repeat([]float32{1}, schema.Width())
	}
	c := &model.Calibration{}
	draft.Calibration = c
	c.Low, c.High = findRanges(schema, fold.Trained)
	trained := fold.Trained.Thinned(min(scaleRows, max(128, scaleValues/schema.Width())))
	c.Weights = weighErrors(pool, NewScorer(r), trained, units)
	s := NewScorer(r)
	priceSurprises(pool, s, trained, units)
	return s, nil
}

func freshScores(pool *parallel.Pool, s *Scorer, fresh model.Sample) []float32 {
	parameters := 0
	for _, net := range s.runner.Networks() {
		parameters += net.Size
	}
	return scoreSample(pool, s, fresh.Thinned(min(maxTailRows, max(minTailRows, tailProducts/parameters))), nil)
}

// standInScores pools the stand-ins' scores. Rank for rank they are raised to the
// model's own for the same rows, which it has seen, and so cannot overrate. Else,
// on a table of few distinct rows, a common row could score just above all of them.
func standInScores(pool *parallel.Pool, own *Scorer, e Evidence) (scores []float32, err error) {
	var seen []float32
	for _, fold := range e.StandIns {
		standIn, err := defineScore(pool, own.model.Schema, fold, e.Units)
		if err != nil {
			return nil, err
		}
		scores, seen = append(scores, freshScores(pool, standIn, fold.Fresh)...), append(seen, freshScores(pool, own, fold.Fresh)...)
	}
	slices.Sort(scores)
	slices.Sort(seen)
	for i := range scores {
		scores[i] = max(scores[i], seen[i])
	}
	return scores, nil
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

// scoreSample returns the scores of a sample. It calls also, if not nil, after scoring each block.
func scoreSample(pool *parallel.Pool, s *Scorer, rows model.Sample, also func(b *Batch, first int)) []float32 {
	scores := make([]float32, rows.Len())
	eachBatch(pool, s, rows, func(b *Batch, first int) {
		b.score(b.rows)
		if copy(scores[first:], b.Scores); also != nil {
			also(b, first)
		}
	})
	return scores
}
