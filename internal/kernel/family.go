package kernel

import (
	"fmt"
	"os"
	"strings"
)

// family is one implementation of every kernel. portable documents each.
type family struct {
	name       string
	lanes      int // floats in a vector
	window     int // inputs that one slot of windows can pick from
	panelWidth int // columns in a panel

	panel, panelBF16 func(t *tile)               // panelBF16 is nil without the instruction
	panelFixed       func(t *tile, unit float32) // likewise
	sparsePanel      func(t *tile, starts []int32, entries []entry)
	sparsePanelBF16  func(t *tile, starts []int32, entries []entry) // may be nil
	listNonZeros     func(entries []entry, row []float32) int
	windows          func(sums, x []float32, steps, offsets []int32, picks []uint8, weights []float32)
	copyRows         func(dst, src []float32, rows, cols, dstStride, srcStride int)
	pairBF16         func(dst, low, high []float32, rows, cols, dstStride, srcStride int)
	transpose        func(dst, src []float32, rows, cols, dstStride, srcStride int)
	spin             func(rounds int) (flops int)

	scaleBytes   func(dst []float32, raw []uint8, offsets, scales []float64)
	scaleSingles func(dst, raw []float32, offsets, scales []float64)
	scaleDoubles func(dst []float32, raw, offsets, scales []float64)
	unscale      func(dst []float32, offsets, scales, floors []float64)
	restore      func(dst []float64, scaled []float32, offsets, scales, floors, times, overs, inverses []float64)

	// These are short cuts for the usual values, and nil where plain Go would gain nothing by them.
	parseDecimals func(dst []float64, text string, shapes []decimalShape, delimiter, mark uint32) (count, length int)
	surveyBytes   func(state []float64, values []uint8, rows, stride int)
	surveySingles func(state []float64, values []float32, rows, stride int)
	surveyDoubles func(state, values []float64, rows, stride int)

	vectorKernels
}

// vectorKernels work value by value. The first slice sets the length.
type vectorKernels struct {
	activate     [activations]func(y, z []float32)
	backward     [activations]func(delta, z []float32)
	siluAndSlope func(y, z []float32)
	outputError  [activations][losses]func(z, target []float32) float32
	outputDelta  [activations][losses]func(z, target []float32, scale float32) float32
	outputChange [activations][losses]func(z, target []float32, step, scale float32)

	combine     func(dst, x, y []float32, a, b float32)
	addWeighted func(dst, a, b, c, d []float32, aWeight, bWeight, cWeight, dWeight float32)
	mulAdd      func(dst, base, x, y []float32, a float32)
	mul         func(dst, x, y []float32, a float32)
	div         func(dst, x, y []float32)
	moments     func(first, second, x []float32, a float32)
	lower       func(least, places, a, b, c, d []float32, first float32)
	clamp       func(x []float32, lo, hi float32)
	bound       func(dst, x, lows, highs []float32)
	exp         func(dst, x []float32, a float32)
	log         func(x []float32, shift float32)
	dot         func(x, y []float32) float32
	largest     func(x []float32) float32
	pairFixed   func(dst, low, high []float32, scale float32)

	uniform      func(dst []float32, key0, key1 uint32, lo, width float32)
	normal       func(dst []float32, key0, key1 uint32)
	blend        func(dst, x, y []float32, key0, key1 uint32, p float32)
	jitter       func(dst, x []float32, key0, key1 uint32, reach, lo, hi float32)
	interpolate  func(dst, x, y []float32, key0, key1 uint32, from, width, lo, hi float32)
	differential func(dst, x, a, b, c, best []float32, key0, key1 uint32, p, ofB, ofC, ofA, ofBest, lo, hi float32)
	particle     func(dst, x, v, own, best []float32, key0, key1 uint32, inertia, c1, c2, slowest, fastest, lo, hi float32)

	descend func(w, g []float32, rate, keep, floor float32)
	adam    func(w, g, m, v []float32, rate, beta1, beta2, epsilon, keep, floor float32)
}

// families lists what this CPU can run, slowest first.
var families = append([]*family{&portable}, simdFamilies()...)

var active, errEnvironment = choose(os.Getenv("EVOAE_KERNEL"))

func choose(name string) (*family, error) {
	fastest := families[len(families)-1]
	if name == "" {
		return fastest, nil
	}
	for _, f := range families {
		if strings.EqualFold(f.name, name) {
			return f, nil
		}
	}
	return fastest, fmt.Errorf("EVOAE_KERNEL is %q, but this CPU and build offer %s", name, strings.Join(Families(), ", "))
}

// Check reports whether EVOAE_KERNEL asks for a family that cannot run here.
func Check() error { return errEnvironment }

// Family returns the name of the kernels in use.
func Family() string { return active.name }

// Families returns the names of the kernels that can run here, slowest first.
func Families() []string {
	names := make([]string, len(families))
	for i, f := range families {
		names[i] = f.name
	}
	return names
}

// Use switches to one of Families until restore is called. It is for tests:
// no kernel may be running, and no Engine may outlive the switch.
func Use(name string) (restore func()) {
	chosen, err := choose(name)
	if err != nil {
		panic(err)
	}
	previous := active
	active = chosen
	return func() { active = previous }
}

// Lanes returns how many floats one instruction of the family handles.
func Lanes() int { return active.lanes }

// PanelWidth returns the number of columns at which products run best.
func PanelWidth() int { return active.panelWidth }

func sameLength(first []float32, others ...[]float32) {
	for _, other := range others {
		if len(other) != len(first) {
			panic("kernel: slices differ in length")
		}
	}
}
