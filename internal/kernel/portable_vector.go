package kernel

import "math"

// Denormal numbers cost up to a hundred cycles each, so the kernels avoid them.
const (
	// Adding tiny stops a value from decaying further; subtracting it again leaves zero.
	tiny = 1e-20
	// Beyond ±sigmoidLimit a sigmoid is within 1e-13 of its bounds.
	sigmoidLimit = 30
	expLimit     = 80
)

func portableVectors() vectorKernels {
	k := vectorKernels{
		combine: combineGo, addWeighted: addWeightedGo, mulAdd: mulAddGo, mul: mulGo, div: divGo, moments: momentsGo, lower: lowerGo, clamp: clampGo, bound: boundGo,
		exp: expGo, log: logGo, dot: dotGo, largest: largestGo, pairFixed: pairFixedGo,
		uniform: uniformGo, normal: normalGo, blend: blendGo, jitter: jitterGo, interpolate: interpolateGo,
		differential: differentialGo, particle: particleGo, descend: descendGo, adam: adamGo, siluAndSlope: siluAndSlopeGo,
	}
	for a := range activations {
		k.activate[a] = func(y, z []float32) {
			for i := range y {
				y[i] = a.value(z[i])
			}
		}
		k.backward[a] = func(delta, at []float32) {
			for i := range delta {
				delta[i] *= a.slope(at[i])
			}
		}
		for l := range losses {
			k.outputError[a][l] = func(z, target []float32) float32 { return outputGo(a, l, z, target, nil, 0) }
			k.outputDelta[a][l] = func(z, target []float32, scale float32) float32 { return outputGo(a, l, z, target, z, scale) }
			k.outputChange[a][l] = func(z, target []float32, step, scale float32) {
				for i := range z {
					z[i] = scale * (l.value(a, z[i]+step, target[i]) - l.value(a, z[i]-step, target[i]))
				}
			}
		}
	}
	return k
}

// sigmoid takes e⁻ᶻ as a power of two times a Padé approximant, as the SIMD families do.
func sigmoid(z float32) float32 {
	const rounder, even, odd = 3 << 22, 25.0391067, 8.67783884 // Adding rounder leaves the nearest integer in the lowest bits.
	if z < -sigmoidLimit {
		z = -sigmoidLimit
	} else if z > sigmoidLimit {
		z = sigmoidLimit
	}
	rounded := float32(z*-math.Log2E) + rounder
	rest := float32(float64(z)*-math.Log2E - float64(rounded-rounder))
	above, below := rest*rest+even+odd*rest, rest*rest+even-odd*rest
	return below / (below + above*math.Float32frombits((math.Float32bits(rounded)+127)<<23))
}

// above is 1 where x exceeds limit and 0 elsewhere.
func above(x, limit float32) float32 {
	if x > limit {
		return 1
	}
	return 0
}

func (a Activation) value(z float32) float32 {
	switch a {
	case Sigmoid:
		return sigmoid(z)
	case Tanh:
		return 2*sigmoid(2*z) - 1
	case ReLU:
		return max(z, 0)
	case SiLU:
		return z * sigmoid(z)
	case Step:
		return above(z, 0)
	case Clip:
		return min(max(z, 0), 1)
	default:
		return z
	}
}

func (a Activation) slope(at float32) float32 {
	switch a {
	case Sigmoid:
		return at * (1 - at)
	case Tanh:
		return 1 - at*at
	case ReLU:
		return above(at, 0)
	case SiLU:
		return at
	case Step:
		return 0
	case Clip:
		return above(at, 0) * above(1, at)
	default:
		return 1
	}
}

func siluSlope(z, sigmoid float32) float32 { return sigmoid + z*sigmoid*(1-sigmoid) }

func siluAndSlopeGo(y, zs []float32) {
	for i, z := range zs {
		s := sigmoid(z)
		y[i], zs[i] = z*s, siluSlope(z, s)
	}
}

// value is the loss of one output, whose activation is that of z.
func (l Loss) value(a Activation, z, target float32) float32 {
	return outputGo(a, l, []float32{z}, []float32{target}, nil, 0)
}

// outputGo sums the loss and, unless delta is nil, writes its scaled gradient there.
func outputGo(a Activation, l Loss, zs, target, delta []float32, scale float32) float32 {
	var sum float64
	for i, z := range zs {
		y := a.value(z)
		at, miss := y, y-target[i]
		if a.KeepsSlopes() {
			at = siluSlope(z, sigmoid(z))
		}
		var gradient float32
		switch l {
		case MSE:
			sum += float64(miss * miss)
			gradient = 2 * miss * a.slope(at)
		case MAE:
			sum += math.Abs(float64(miss))
			gradient = (above(miss, 0) - above(0, miss)) * a.slope(at)
		default:
			sum += float64(max(z, 0)-z*target[i]) + math.Log1p(math.Exp(-math.Abs(float64(z))))
			gradient = miss
		}
		if delta != nil {
			delta[i] = scale * gradient
		}
	}
	return float32(sum)
}

func limit(x, lo, hi float32) float32 {
	if x > hi {
		return hi
	}
	if x > lo {
		return x
	}
	return lo
}

func combineGo(dst, x, y []float32, a, b float32) {
	for i := range dst {
		dst[i] = a*x[i] + b*y[i]
	}
}

func addWeightedGo(dst, a, b, c, d []float32, aWeight, bWeight, cWeight, dWeight float32) {
	for i := range dst {
		dst[i] = dst[i] + aWeight*a[i] + bWeight*b[i] + cWeight*c[i] + dWeight*d[i]
	}
}

func mulAddGo(dst, base, x, y []float32, a float32) {
	for i := range dst {
		dst[i] = base[i] + a*x[i]*y[i]
	}
}

func mulGo(dst, x, y []float32, a float32) {
	for i := range dst {
		dst[i] = a * x[i] * y[i]
	}
}

// lowerGo lowers least to any smaller value of four rows, and notes in places
// which that was. They are numbered from first, which is no less than any place.
func lowerGo(least, places, a, b, c, d []float32, first float32) {
	for row, values := range [...][]float32{a, b, c, d} {
		for i, x := range values[:len(least)] {
			if x < least[i] {
				least[i], places[i] = x, first+float32(row)
			}
		}
	}
}

func divGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

func momentsGo(first, second, x []float32, a float32) {
	for i := range first {
		first[i] += a * x[i]
		second[i] += a * x[i] * x[i]
	}
}

func boundGo(dst, x, lows, highs []float32) {
	for i, v := range x[:len(dst)] {
		if !(v > lows[i]) {
			v = lows[i]
		}
		if v > highs[i] {
			v = highs[i]
		}
		dst[i] = v
	}
}

func clampGo(x []float32, lo, hi float32) {
	for i := range x {
		x[i] = limit(x[i], lo, hi)
	}
}

func expGo(dst, x []float32, a float32) {
	for i := range dst {
		dst[i] = float32(math.Exp(float64(min(max(a*x[i], -expLimit), expLimit))))
	}
}

func logGo(x []float32, shift float32) {
	for i, v := range x {
		x[i] = float32(math.Log(float64(v + shift)))
	}
}

func dotGo(x, y []float32) float32 {
	var sum float64
	for i := range x {
		sum += float64(x[i] * y[i])
	}
	return float32(sum)
}

func largestGo(x []float32) (largest float32) {
	for _, value := range x {
		largest = max(largest, value, -value)
	}
	return largest
}

// pairFixedGo rounds two floats, times scale, to 16-bit integers and stores them in the bits of one.
func pairFixedGo(dst, low, high []float32, scale float32) {
	round := func(x float32) uint32 { return uint32(uint16(int16(math.RoundToEven(float64(x) * float64(scale))))) }
	for i := range dst {
		dst[i] = math.Float32frombits(round(low[i]) | round(high[i])<<16)
	}
}

func descendGo(w, g []float32, rate, keep, floor float32) {
	for i, old := range w {
		w[i] = unlessMasked(keep*old-rate*g[i], old, floor)
	}
}

func adamGo(w, g, m, v []float32, rate, beta1, beta2, epsilon, keep, floor float32) {
	for i, old := range w {
		m[i] = float32(beta1*m[i]+(1-beta1)*g[i]+tiny) - tiny
		v[i] = beta2*v[i] + ((1-beta2)*g[i]*g[i] + tiny*1e-15)
		w[i] = unlessMasked(keep*old-rate*m[i]/(float32(math.Sqrt(float64(v[i])))+epsilon), old, floor)
	}
}

func unlessMasked(updated, old, floor float32) float32 {
	if old < floor && old > -floor {
		return 0
	}
	return updated
}
