package serve

import (
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
)

// maxGroupBytes limits the name of a group, which a stream remembers.
const maxGroupBytes = 1 << 10

// newScorer returns a function that is safe for concurrent use. For a series model it remembers the rows.
func newScorer(model *evoae.Model, options Options) (func(*feature.Table) ([]evoae.Score, error), error) {
	stream, err := model.NewStream(evoae.StreamOptions{ScoreOptions: options.Score, MaxGroups: options.MaxGroups})
	if err != nil || !model.IsSeries() {
		return func(rows *feature.Table) ([]evoae.Score, error) { return model.Score(rows, options.Score) }, err
	}
	var mutex sync.Mutex
	group := []string{model.Describe().Series.Group}
	return func(rows *feature.Table) ([]evoae.Score, error) {
		for _, column := range found(group, rows.Names()) {
			for row := range rows.Len() {
				if len(rows.Text(row, column)) > maxGroupBytes {
					return nil, fmt.Errorf("%s: the group's name is longer than %d bytes, which is the limit", rows.Where(row), maxGroupBytes)
				}
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		switch scores, err := stream.Score(rows); {
		case errors.Is(err, evoae.ErrBackwards):
			return nil, refusal{err, http.StatusConflict}
		case errors.Is(err, evoae.ErrTooManyGroups):
			return nil, refusal{err, http.StatusTooManyRequests}
		default:
			return scores, err
		}
	}, nil
}
