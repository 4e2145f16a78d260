package model

import (
	"errors"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

func init() { extensionKinds.register(&Refiner{}) }

// A Refiner corrects the linear estimates of a model's Filler by the mean output of
// some masked autoencoders. Each reads [RefinerInputs], and answers in units of Spread.
type Refiner struct {
	Architecture network.Architecture `json:"architecture"`
	// Parameters has a row of Size values for each of the Members.
	Members    int       `json:"members"`
	Size       int       `json:"size"`
	Parameters []float32 `json:"-"`
	// Quantiles has a row of Stretches+1 strictly rising values for each feature.
	Quantiles []float32 `json:"-"`
}

// Kind implements [Extension].
func (*Refiner) Kind() string { return "refiner" }

func (r *Refiner) vectors(m *Model) []vector {
	return []vector{{"parameters", &r.Parameters, []int{r.Members, r.Size}}, {"quantiles", &r.Quantiles, []int{m.Schema.Width(), Stretches + 1}}}
}

func (r *Refiner) check(m *Model) error {
	net, err := network.New(r.Architecture)
	if width := m.Schema.Width(); err == nil &&
		(m.Filler == nil || r.Members < 1 || net.Size != r.Size || net.Inputs != InputsPerFeature*width || net.Output().Width() != width) {
		return errors.New("the networks that fill gaps do not suit the columns")
	}
	return err
}

// Network returns the layout of each member. The refiner must have been checked.
func (r *Refiner) Network() *network.Network {
	net, _ := network.New(r.Architecture)
	return net
}

// The inputs of a Refiner's networks.
const (
	// InputsPerFeature counts a feature's standardised value, its being a gap, and its rank.
	InputsPerFeature = 3
	// LargestInput bounds a standardised value.
	LargestInput = 12
	// RankReach is the rank of a feature's greatest value, and -RankReach that of its least.
	RankReach = 2
	// Stretches lie between a feature's quantiles, and each adds as much to the rank.
	Stretches = 16
)

// Ranks writes those of a row's values. They let a network tell apart the many small values of a skewed column.
func (r *Refiner) Ranks(dst, row []float32) {
	for i, x := range row { // It finds the quarter, and then the stretch.
		quantiles := (*[Stretches + 1]float32)(r.Quantiles[i*(Stretches+1):])
		j := 4 * (kernel.OneIf(x >= quantiles[4]) + kernel.OneIf(x >= quantiles[8]) + kernel.OneIf(x >= quantiles[12])) & 12
		j = (j + kernel.OneIf(x >= quantiles[j+1]) + kernel.OneIf(x >= quantiles[j+2]) + kernel.OneIf(x >= quantiles[j+3])) & 15
		dst[i] = (float32(j-Stretches/2) + (x-quantiles[j])/(quantiles[j+1]-quantiles[j])) * (2.0 * RankReach / Stretches)
	}
	kernel.Clamp(dst, -RankReach, RankReach)
}

// RefinerInputs writes the networks' inputs for some rows. z has their standardised values, with
// linear estimates where unknown is 1. It clears those cells' ranks.
func RefinerInputs(dst kernel.Matrix, z, unknown, ranks []float32) {
	kernel.MulAdd(ranks, ranks, -1, ranks, unknown)
	width := dst.Cols / InputsPerFeature
	for i, values := range [InputsPerFeature][]float32{z, unknown, ranks} {
		kernel.Copy(dst.ColRange(i*width, (i+1)*width), kernel.View(values, dst.Rows, width))
	}
	kernel.Clamp(dst.Data, -LargestInput, LargestInput)
}

// Refined returns a filler that also applies r, unless that is nil.
func (f *Filler) Refined(r *Refiner) *Filler {
	if r == nil {
		return f
	}
	refined, net := *f, r.Network()
	refined.refiner, refined.predictors = r, nil
	for parameters := range slices.Chunk(r.Parameters, r.Size) {
		refined.predictors = append(refined.predictors, network.NewPredictor(net, parameters))
	}
	return &refined
}

// Corrector returns a filler that only applies r, to gaps that hold f's linear estimates already.
func (f *Filler) Corrector(r *Refiner) *Filler {
	return (&Filler{Centre: f.Centre, Spread: f.Spread}).Refined(r)
}
