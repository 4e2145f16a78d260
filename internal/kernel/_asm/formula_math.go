package main

import "math"

// These match the constants of the portable kernels.
const (
	tiny         = 1e-20
	sigmoidLimit = 30
	expLimit     = 80
	// Adding rounder leaves the nearest integer in the lowest bits.
	rounder = 1.5 * (1 << 23)
)

// exponential returns e^(scale·x) as a fraction, within 5e-7. A sigmoid must
// divide anyway, and then a Padé approximant takes fewer steps than a polynomial.
func exponential(x *value, scale float64) (numerator, denominator *value) {
	const even, odd = 25.0391067, 8.67783884
	rounded := x.mulAdd(scale*math.Log2E, rounder)
	rest := x.mulAdd(scale*math.Log2E, rounded.from(rounder))
	shared := rest.mulAdd(rest, even)
	return rest.mulAdd(odd, shared).addInt(rounded.left(23)), rest.mulAdd(-odd, shared)
}

// logarithm is within 3e-7 for positive normal numbers.
func logarithm(x *value) *value {
	rootHalf := math.Float32bits(math.Sqrt2 / 2)
	shifted := x.addInt(-rootHalf)
	exponent := shifted.shift(opShiftRightSigned, 23).toFloat()
	rest := shifted.and(uint32(1<<23 - 1)).addInt(rootHalf).sub(1)
	return exponent.mulAdd(math.Ln2, rest.polynomial(1.00000325, -0.500019652, 0.333032982, -0.248813388, 0.206046746, -0.18901986, 0.118274825).mul(rest))
}

// logistic returns the sigmoid of scale·z as a fraction, for a limited z.
func logistic(z *value, scale float64) (numerator, denominator *value) {
	above, below := exponential(z, -scale)
	return below, below.add(above)
}

// ratio divides exactly: the reciprocal estimates differ between CPU makers.
func ratio(numerator, denominator *value) *value { return denominator.into(numerator) }

func limited(z *value, limit float64) *value { return z.max(-limit).min(limit) }

func sigmoid(z *value) *value { return ratio(logistic(limited(z, sigmoidLimit), 1)) }

// hash returns 32 random bits for each element. It declares the key's parameters.
func hash(f *formula) *value {
	key0, key1 := f.scalar("key0", "uint32"), f.scalar("key1", "uint32")
	x := f.count(key0, 0x9e3779b9)
	x = x.xor(x.right(15)).xor(key1).mulInt(uint32(0x735a2d97))
	return x.xor(x.right(15))
}

// unit returns draws in [0, 1).
func unit(f *formula) *value { return hash(f).right(8).toFloat().mul(1.0 / (1 << 24)) }
