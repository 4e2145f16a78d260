// Package kerneltest runs a test once on every kernel family that the CPU offers.
package kerneltest

import (
	"testing"

	"github.com/evoae/evoae/internal/kernel"
)

// EachFamily runs test as one subtest a family. The test must not be parallel.
func EachFamily(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	for _, name := range kernel.Families() {
		t.Run(name, func(t *testing.T) {
			defer kernel.Use(name)()
			test(t)
		})
	}
}
