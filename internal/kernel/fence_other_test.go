//go:build !linux

package kernel_test

import "testing"

func fenced(_ testing.TB, n int) []float32 { return make([]float32, n) }
