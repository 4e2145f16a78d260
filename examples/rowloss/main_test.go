package main

import (
	"testing"

	"github.com/evoae/evoae/internal/must"
)

func TestNodeESClearlyBeatsAutoOnItsLoss(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains four networks in full")
	}
	results := must.Get(compare(t.Context()))(t)
	for i, r := range results {
		if auto := results[0].loss; methods[i].config.Method == "node-es" && r.loss > 0.9*auto {
			t.Errorf("%s has a loss of %.2f, and auto of %.2f", methods[i].name, r.loss, auto)
		}
	}
}
