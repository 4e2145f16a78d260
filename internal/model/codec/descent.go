package codec

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

const (
	// descentSteps is few, as more lead to values that the codebooks serve badly.
	descentSteps = 2
	// descentCost counts a forward pass, a backward pass and a probe for each step.
	descentCost = 3 * descentSteps
)

// A descent moves unquantised code values down the gradient of their rows'
// errors. One goroutine uses it at a time.
type descent struct {
	*Codec
	gradient               *network.CodeGradient
	values, probes, probed []float32
}

// from returns values after some steps of steepest descent. Each goes to where
// the error would be least if the decoder were linear, so it needs no learning rate.
func (d *descent) from(start, rows kernel.Matrix) kernel.Matrix {
	values, probes, probed := kernel.Reshape(&d.values, start.Rows, start.Cols), kernel.Reshape(&d.probes, start.Rows, start.Cols), kernel.Reshape(&d.probed, rows.Rows, rows.Cols)
	copy(values.Data, start.Data)
	reach := 0.0
	for _, g := range d.groups {
		reach += float64(g.step*g.step) * float64(g.Values)
	}
	reach = math.Sqrt(reach)
	for range descentSteps {
		gradient, outputs := d.gradient.At(d.params, values, rows)
		for i := range rows.Rows {
			kernel.Combine(probes.Row(i), 1, values.Row(i), float32(-reach/max(length(gradient.Row(i)), 1e-20)), gradient.Row(i))
		}
		d.decoder.Decode(probed.Data, probes.Data)
		for i := range rows.Rows {
			// The error falls by reach·|gradient|·t − curvature·t² on the way t to the probe.
			if curvature := kernel.MSE.Sum(kernel.Linear, probed.Row(i), outputs.Row(i)); curvature > 0 {
				t := float32(reach * length(gradient.Row(i)) / curvature / 2)
				kernel.Combine(values.Row(i), 1-t, values.Row(i), t, probes.Row(i))
			}
		}
	}
	return values
}

func length(v []float32) float64 { return math.Sqrt(kernel.Dot(v, v)) }
