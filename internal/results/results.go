// Package results gives a model's answers the columns that the commands and the server share.
package results

import (
	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
)

// Scores returns the columns score, anomaly and tail_probability, and perhaps explanation.
func Scores(scores []evoae.Score, explain bool) ([]*feature.Table, error) {
	values := make([]float32, 0, 3*len(scores))
	for _, score := range scores {
		var anomaly float32
		if score.Anomaly {
			anomaly = 1
		}
		values = append(values, float32(score.Value), anomaly, float32(score.TailProbability))
	}
	numbers, err := feature.FromMatrix(values, 3, "score", "anomaly", "tail_probability")
	if !explain {
		return []*feature.Table{numbers}, err
	}
	explanations := make([]string, len(scores))
	for i, score := range scores {
		explanations[i] = score.Explanation()
	}
	return []*feature.Table{numbers, feature.FromText("explanation", explanations)}, err
}

// Predictions returns a function that gives the column label, and p_CLASS for each class.
func Predictions(model *evoae.Model) func(*feature.Table) ([]*feature.Table, error) {
	var names []string
	for _, class := range model.Classes() {
		names = append(names, "p_"+class)
	}
	return func(rows *feature.Table) ([]*feature.Table, error) {
		predicted, err := model.Predict(rows)
		if err != nil {
			return nil, err
		}
		labels, values := make([]string, len(predicted)), make([]float32, 0, len(predicted)*len(names))
		for i, p := range predicted {
			labels[i], values = p.Label, append(values, p.Probabilities...)
		}
		probabilities, err := feature.FromMatrix(values, len(names), names...)
		return []*feature.Table{feature.FromText("label", labels), probabilities}, err
	}
}

// Single adapts a method of a model that returns one table.
func Single(transform func(*feature.Table) (*feature.Table, error)) func(*feature.Table) ([]*feature.Table, error) {
	return func(rows *feature.Table) ([]*feature.Table, error) {
		result, err := transform(rows)
		return []*feature.Table{result}, err
	}
}
