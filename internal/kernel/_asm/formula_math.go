package main

import "math"

// These match the constants of the portable kernels.
const (
	tiny         = 1e-20
	sigmoidLimit = 30
	expLimit     = 80
)

// exponential returns two factors of e^(scale·x): a polynomial, within 1e-7, and a power of two.
func exponential(x *value, scale float64) (fraction, power *value) {
	// Adding rounder leaves the biased exponent in the lowest bits.
	const rounder = 1.5*(1<<23) + 127
	rounded := x.mulAdd(scale*math.Log2E, rounder)
	rest := x.mulAdd(scale*math.Log2E, rounded.from(rounder))
	return rest.polynomial(1, 0.693146978, 0.240222421, 0.0555073374, 0.00967151281, 0.00132647272), rounded.left(23)
}

// logarithm is within 3e-7 for positive normal numbers.
func logarithm(x *value) *value {
	rootHalf := math.Float32bits(math.Sqrt2 / 2)
	shifted := x.addInt(-rootHalf)
	exponent := shifted.shift(opShiftRightSigned, 23).toFloat()
	rest := shifted.and(uint32(1<<23 - 1)).addInt(rootHalf).sub(1)
	return exponent.mulAdd(math.Ln2, rest.polynomial(1.00000325, -0.500019652, 0.333032982, -0.248813388, 0.206046746, -0.18901986, 0.118274825).mul(rest))
}

// onePlusExp returns 1 + e^(−scale·z) for a limited z.
func onePlusExp(z *value, scale float64) *value {
	fraction, power := exponential(z, -scale)
	return fraction.mulAdd(power, 1)
}

func limited(z *value, limit float64) *value { return z.max(-limit).min(limit) }

// sigmoid divides exactly: the reciprocal estimates differ between CPU makers.
func sigmoid(z *value) *value { return onePlusExp(limited(z, sigmoidLimit), 1).into(1) }

// flushed rounds a value that is decaying away to zero before it turns denormal.
func flushed(plusTiny *value) *value { return plusTiny.sub(tiny) }

// hash returns 32 random bits for each element. It declares the key's parameters.
func hash(f *formula) *value {
	key0, key1 := f.scalar("key0", "uint32"), f.scalar("key1", "uint32")
	x := f.index().addInt(key0)
	x = x.xor(x.right(16)).mulInt(uint32(0x21f0aaad)).xor(key1)
	x = x.xor(x.right(15)).mulInt(uint32(0x735a2d97))
	return x.xor(x.right(15))
}

// unit returns draws in [0, 1).
func unit(f *formula) *value { return hash(f).right(8).toFloat().mul(1.0 / (1 << 24)) }
