package model

import (
	"cmp"
	"errors"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
)

// A Panel is some networks, the rows that they were trained on, and normal rows that they were not.
type Panel struct {
	Members        []Member
	Trained, Fresh Sample
}

// Evidence is what a calibration is made from.
type Evidence struct {
	// Trained is the rows that the model was trained on. They give each
	// feature's range and the usual size of its error.
	Trained Sample
	// Fresh is normal rows that the model was not trained on.
	Fresh Sample
	// StandIns have the model's shape and were trained like it, each without some
	// rows. Their scores for those rows count like the model's own for Fresh, so
	// that a small table can serve whole both for training and for the threshold.
	StandIns []Panel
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

// Calibrate sets the model's calibration and its filler. The result does not depend on the pool's size.
func (m *Model) Calibrate(pool *parallel.Pool, e Evidence) error {
	if e.Fresh.Len() == 0 && len(e.StandIns) == 0 {
		e.Fresh, e.Source = e.Trained, Trained
	}
	own, err := newCalibrator(pool, m.Schema, Panel{m.Members, e.Trained, e.Fresh}, e.Units)
	if err != nil {
		return err
	}
	scores, err := own.standInScores(e.StandIns, e.Units)
	if err != nil {
		return err
	}
	scores = append(scores, own.freshScores(e.Fresh)...)
	c := own.Calibration
	c.Source, c.Rows, c.Tail = e.Source, len(scores), newTail(scores)
	c.FalseAlarmRate = cmp.Or(e.FalseAlarmRate, DefaultFalseAlarmRate)
	own.priceNovelty()
	if err := errors.Join(checkVectors(c.vectors(m)), c.check()); err != nil {
		return err
	}
	m.Calibration, m.Filler = c, FitFiller(pool, m.Schema, e.Trained)
	return nil
}

// A calibrator defines a panel's score from the rows that it was trained on.
type calibrator struct {
	*Runner
	*Calibration
	pool *parallel.Pool
}

func newCalibrator(pool *parallel.Pool, schema *feature.Schema, p Panel, units []float32) (calibrator, error) {
	if p.Trained.Len() == 0 {
		return calibrator{}, errors.New("there are no rows to calibrate on")
	}
	draft := &Model{Schema: schema, Members: p.Members}
	r, err := NewRunner(draft)
	if err != nil {
		return calibrator{}, err
	}
	draft.Calibration = &Calibration{}
	k := calibrator{r, draft.Calibration, pool}
	if units == nil {
		units = slices.Repeat([]float32{1}, schema.Width())
	}
	k.findRanges(p.Trained)
	trained := p.Trained.Thinned(min(scaleRows, max(128, scaleValues/schema.Width())))
	k.weighErrors(trained, units)
	k.priceSurprises(trained, units)
	return k, nil
}

func (k calibrator) freshScores(fresh Sample) []float32 {
	parameters := 0
	for _, net := range k.nets {
		parameters += net.Size
	}
	return k.scores(fresh.Thinned(min(maxTailRows, max(minTailRows, tailProducts/parameters))), nil)
}

// standInScores pools the stand-ins' scores. Rank for rank they are raised to the
// model's own for the same rows, which it has seen, and so cannot overrate. Else,
// on a table of few distinct rows, a common row could score just above all of them.
func (k calibrator) standInScores(panels []Panel, units []float32) (scores []float32, err error) {
	var own []float32
	for _, panel := range panels {
		standIn, err := newCalibrator(k.pool, k.model.Schema, panel, units)
		if err != nil {
			return nil, err
		}
		scores, own = append(scores, standIn.freshScores(panel.Fresh)...), append(own, k.freshScores(panel.Fresh)...)
	}
	slices.Sort(scores)
	slices.Sort(own)
	for i := range scores {
		scores[i] = max(scores[i], own[i])
	}
	return scores, nil
}

// each calls visit with every block of a sample and the index of its first row.
func (k calibrator) each(s Sample, visit func(b *Block, first int)) {
	k.pool.Run(k.blockCount(s), func(_, index int) {
		b := k.Block()
		defer b.Release()
		first := index * k.BlockRows()
		s.Gather(&b.Matrix, first, min(first+k.BlockRows(), s.Len()))
		visit(b, first)
	})
}

func (k calibrator) blockCount(s Sample) int { return kernel.CeilDiv(s.Len(), k.BlockRows()) }

// scores returns the scores of a sample. It calls also, if not nil, after scoring each block.
func (k calibrator) scores(s Sample, also func(b *Block, first int)) []float32 {
	scores := make([]float32, s.Len())
	k.each(s, func(b *Block, first int) {
		if copy(scores[first:], b.Score()); also != nil {
			also(b, first)
		}
	})
	return scores
}
