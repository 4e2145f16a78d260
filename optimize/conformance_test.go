package optimize_test

import (
	"testing"

	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/optimize/optimizetest"
)

func TestConformance(t *testing.T) {
	for _, m := range append(optimize.Methods(), climberMethod) {
		t.Run(m.Name, func(t *testing.T) { optimizetest.Run(t, m) })
	}
}
