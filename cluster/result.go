package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/study"
)

// A result is a finished run in the store. It is written after its model, and marks the run as done.
type result struct {
	Outcome study.Outcome `json:"outcome"`
	Model   key           `json:"model,omitempty"`
}

func putResult(ctx context.Context, s store, t ticket, outcome *study.Outcome, model *evoae.Model) (_ key, err error) {
	r := result{Outcome: *outcome}
	if model != nil {
		r.Model, err = s.put(ctx, t.model(outcome.ID), func(w io.Writer) error {
			_, err := model.WriteTo(w)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return s.put(ctx, t.result(outcome.ID), asJSON(r))
}

func getResult(ctx context.Context, s store, name key) (_ *study.Outcome, model []byte, _ error) {
	content, err := s.get(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	var r result
	if err := json.Unmarshal(content, &r); err != nil {
		return nil, nil, fmt.Errorf("%s is not a result that this release can read: %w", name, err)
	}
	if r.Model != "" {
		model, err = s.get(ctx, r.Model)
	}
	return &r.Outcome, model, err
}
