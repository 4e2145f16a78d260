package kernel

import "math"

// hash scrambles a Weyl sequence. The second key word enters halfway, so that
// two keys do not merely give shifted copies of one sequence.
func hash(i int, key0, key1 uint32) uint32 {
	x := key0 + uint32(i)*0x9e3779b9
	x = (x ^ x>>15 ^ key1) * 0x735a2d97
	return x ^ x>>15
}

// unit returns a draw in [0, 1).
func unit(i int, key0, key1 uint32) float32 { return float32(hash(i, key0, key1)>>8) / (1 << 24) }

func uniformGo(dst []float32, key0, key1 uint32, lo, width float32) {
	for i := range dst {
		dst[i] = lo + width*unit(i, key0, key1)
	}
}

// normalGo inverts the normal distribution by Abramowitz and Stegun's 26.2.23,
// which is within 4.5e-4. The lowest bit of the hash is the sign.
func normalGo(dst []float32, key0, key1 uint32) {
	for i := range dst {
		bits := hash(i, key0, key1)
		tail := (float64(bits>>1) + 0.5) / (1 << 32)
		t := math.Sqrt(-2 * math.Log(tail))
		z := t - (2.515517+t*(0.802853+t*0.010328))/(1+t*(1.432788+t*(0.189269+t*0.001308)))
		dst[i] = math.Float32frombits(math.Float32bits(float32(z)) ^ bits<<31)
	}
}

func blendGo(dst, x, y []float32, key0, key1 uint32, p float32) {
	for i := range dst {
		if unit(i, key0, key1) < p {
			dst[i] = y[i]
		} else {
			dst[i] = x[i]
		}
	}
}

func jitterGo(dst, x []float32, key0, key1 uint32, reach, lo, hi float32) {
	for i := range dst {
		dst[i] = limit(x[i]+reach*(2*unit(i, key0, key1)-1), lo, hi)
	}
}

func interpolateGo(dst, x, y []float32, key0, key1 uint32, from, width, lo, hi float32) {
	for i := range dst {
		dst[i] = limit(x[i]+(from+width*unit(i, key0, key1))*(y[i]-x[i]), lo, hi)
	}
}

func differentialGo(dst, x, a, b, c, best []float32, key0, key1 uint32, p, ofB, ofC, ofA, ofBest, lo, hi float32) {
	for i, value := range x {
		if unit(i, key0, key1) < p {
			value = ofB*b[i] + ofC*c[i] + ofA*a[i] + ofBest*best[i]
		}
		dst[i] = limit(value, lo, hi)
	}
}

// particleGo takes r1 and r2 from the two halves of one hash; c1 and c2 come divided by 2¹⁶.
func particleGo(dst, x, v, own, best []float32, key0, key1 uint32, inertia, c1, c2, slowest, fastest, lo, hi float32) {
	for i := range x {
		bits := hash(i, key0, key1)
		pull := c1*float32(bits>>16)*(own[i]-x[i]) + c2*float32(bits&0xffff)*(best[i]-x[i])
		v[i] = limit(inertia*v[i]+tiny+pull, slowest, fastest)
		dst[i] = limit(x[i]+v[i], lo, hi)
	}
}
