package serve

import (
	"errors"
	"slices"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
	"github.com/evoae/evoae/internal/results"
)

var postPaths = []string{"/score", "/encode", "/predict", "/fill", "/reconstruct"}

// An answer gives the output's columns for some rows, as tables side by side.
type answer = func(*feature.Table) ([]*feature.Table, error)

// A service is what requests need of one model.
type service struct {
	answers map[string]answer
	ordered bool // rows change the model's memory of a series
	named   bool // the model knows its columns by name

	inputs, ids []string
	spelt       []string // the columns in which 1.10 is not 1.1
}

func newService(model *evoae.Model, options Options, m *metrics) (*service, error) {
	if model == nil || *opaque.Open(model) == nil {
		return nil, errors.New("the model is nil, or came from neither Train, Load nor Read")
	}
	schema := model.Schema()
	s := &service{ordered: model.IsSeries(), named: schema.Named, inputs: schema.Names(feature.Input), ids: schema.Names(feature.ID)}
	for _, c := range schema.Columns {
		if c.Role != feature.Input || c.Kind == feature.Category {
			s.spelt = append(s.spelt, c.Name)
		}
	}
	score, err := newScorer(model, options)
	if err != nil {
		return nil, err
	}
	s.answers = map[string]answer{
		"/score": func(rows *feature.Table) ([]*feature.Table, error) {
			scores, err := score(rows)
			if err != nil {
				return nil, err
			}
			m.countFlags(scores)
			return results.Scores(scores, options.Score.Explain > 0)
		},
		"/encode":      results.Single(model.Encode),
		"/predict":     results.Predictions(model),
		"/reconstruct": results.Single(model.Reconstruct),
	}
	for path, answer := range s.answers {
		// The range of pixels is checked over a whole table, which other requests must not sway.
		if schema.Image == nil && !s.ordered {
			answer = (&coalescer{answer: answer}).answerRows
		}
		s.answers[path] = s.withIDs(answer)
	}
	s.answers["/fill"] = results.Single(model.Fill)
	if model.Classes() == nil {
		s.answers["/predict"] = noClassifier
	}
	return s, nil
}

func noClassifier(*feature.Table) ([]*feature.Table, error) {
	return nil, errors.New("the model has no classifier, since it was trained without labels")
}

// withIDs puts those of the model's ids that a request has before the answer's columns.
func (s *service) withIDs(answer answer) answer {
	return func(rows *feature.Table) ([]*feature.Table, error) {
		parts, err := answer(rows)
		if ids := opaque.Open(rows).IDs(found(s.ids, opaque.Open(rows).Header)); ids != nil {
			parts = slices.Insert(parts, 0, opaque.New[feature.Table](*ids))
		}
		return parts, err
	}
}

// needed returns the columns of a header that every row must have.
func (s *service) needed(header []string) []int {
	columns := found(s.inputs, header)
	if s.ordered { // its ids hold the date and the group
		columns = append(columns, found(s.ids, header)...)
	}
	if len(columns) == 0 && !s.named { // they count by position
		return found(header, header)
	}
	return columns
}

// found returns where those of the names are that a header has.
func found(names, header []string) []int {
	if len(names) == 0 {
		return nil
	}
	return slices.DeleteFunc(cells.MatchNames(names, header), func(column int) bool { return column < 0 })
}
