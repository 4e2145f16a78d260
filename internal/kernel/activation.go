package kernel

import (
	"fmt"
	"slices"
	"strings"
)

// Activation is a function applied to each output of a layer.
type Activation uint8

// The activations. Step is 1 above zero and 0 elsewhere; it has no gradient.
// Clip limits a value to [0, 1].
const (
	Linear Activation = iota
	Sigmoid
	Tanh
	ReLU
	SiLU
	Step
	Clip
	activations
)

// Loss is the error of one output value.
type Loss uint8

// The losses. BCE, the binary cross-entropy, needs Sigmoid outputs.
const (
	MSE Loss = iota
	MAE
	BCE
	losses
)

var (
	activationNames = []string{"linear", "sigmoid", "tanh", "relu", "silu", "step", "clip"}
	lossNames       = []string{"mse", "mae", "bce"}
)

func (a Activation) String() string { return activationNames[a] }
func (l Loss) String() string       { return lossNames[l] }

// MarshalText returns the activation's name.
func (a Activation) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// MarshalText returns the loss's name.
func (l Loss) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText accepts an activation's name in any letter case.
func (a *Activation) UnmarshalText(name []byte) error {
	return parseName(a, "activation", string(name), activationNames)
}

// UnmarshalText accepts a loss's name in any letter case.
func (l *Loss) UnmarshalText(name []byte) error { return parseName(l, "loss", string(name), lossNames) }

func parseName[T ~uint8](dst *T, kind, name string, names []string) error {
	i := slices.Index(names, strings.ToLower(name))
	if i < 0 {
		return fmt.Errorf("unknown %s %q: choose from %s", kind, name, strings.Join(names, ", "))
	}
	*dst = T(i)
	return nil
}

// Apply sets y to the activation of z. They may be the same slice.
func (a Activation) Apply(y, z []float32) {
	sameLength(y, z)
	active.activate[a](y, z)
}

// Bound returns a magnitude that the activation's outputs y do not exceed.
func (a Activation) Bound(y []float32) float32 {
	if a == Linear || a == ReLU || a == SiLU {
		return Largest(y)
	}
	return 1
}

// KeepsSlopes reports whether the activation's slopes need room of their own. The
// others follow from the output, so that Forward can work in place.
func (a Activation) KeepsSlopes() bool { return a == SiLU }

// Forward is Apply before a Backward. If KeepsSlopes, it replaces z by the slopes,
// which cost little beside the values.
func (a Activation) Forward(y, z []float32) {
	if a.KeepsSlopes() {
		sameLength(y, z)
		active.siluAndSlope(y, z)
	} else {
		a.Apply(y, z)
	}
}

// Backward multiplies delta by the activation's slope. at is Forward's z if
// KeepsSlopes, and its y otherwise.
func (a Activation) Backward(delta, at []float32) {
	sameLength(delta, at)
	active.backward[a](delta, at)
}

// SumBlock is the longest slice whose sum stays accurate in float32 lanes.
const SumBlock = 8192

// Sum returns the total loss between the activation of z and target.
func (l Loss) Sum(a Activation, z, target []float32) (sum float64) {
	sameLength(z, target)
	for i := 0; i < len(z); i += SumBlock {
		sum += float64(active.outputError[a][l](z[i:min(i+SumBlock, len(z))], target[i:]))
	}
	return sum
}

// SumRows is Sum for each of len(sums) rows.
func (l Loss) SumRows(sums []float64, a Activation, z, target []float32) {
	sameLength(z, target)
	width, sum := len(z)/len(sums), active.outputError[a][l]
	for i := range sums {
		if row, wanted := z[i*width:][:width], target[i*width:][:width]; width <= SumBlock {
			sums[i] = float64(sum(row, wanted))
		} else {
			sums[i] = l.Sum(a, row, wanted)
		}
	}
}

// SumAndDelta is Sum that also replaces z by scale times the sum's gradient.
func (l Loss) SumAndDelta(a Activation, z, target []float32, scale float32) (sum float64) {
	sameLength(z, target)
	for i := 0; i < len(z); i += SumBlock {
		sum += float64(active.outputDelta[a][l](z[i:min(i+SumBlock, len(z))], target[i:], scale))
	}
	return sum
}

// Change replaces each z by scale times its loss at z + step, less that at z − step.
func (l Loss) Change(a Activation, z, target []float32, step, scale float32) {
	sameLength(z, target)
	active.outputChange[a][l](z, target, step, scale)
}
