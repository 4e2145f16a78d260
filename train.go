package evoae

import (
	"context"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/train"
)

// Train fits a model to the table.
//
// If ctx is cancelled, Train saves a checkpoint where config has a store for
// them, and returns the context's error together with the best complete model so
// far, or nil if there is none yet. After any other error the model is nil.
func Train(ctx context.Context, table *feature.Table, config Config) (*Model, error) {
	trained, stopped := train.Train(ctx, table, config)
	if trained == nil {
		return nil, stopped
	}
	m, err := newModel(trained)
	if err != nil {
		return nil, err
	}
	return m, stopped
}

// Resolve returns config with every default filled in as [Train] would for
// this table, or the error with which Train would refuse it. It trains nothing.
func Resolve(table *feature.Table, config Config) (Config, error) {
	return train.Resolve(table, config)
}
