package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// half returns the part of a vector that holds as many float32 values as all of it holds float64.
func (x *x86) half(i int) reg.Register { return vectorOfSize(i, 2*x.lanes) }

// A rawType is a type of stored number, and how to load it into a vector of float64.
type rawType struct {
	name, goType string
	bytes        uint8
	load         func(from operand.Mem, vector int)
}

func (x *x86) rawTypes() []rawType {
	return []rawType{
		{"Bytes", "uint8", 1, func(from operand.Mem, v int) { x.VPMOVZXBD(from, x.half(v)); x.VCVTDQ2PD(x.half(v), x.vector(v)) }},
		{"Singles", "float32", 4, func(from operand.Mem, v int) { x.VCVTPS2PD(from, x.vector(v)) }},
		{"Doubles", "float64", 8, func(from operand.Mem, v int) { x.VMOVUPD(from, x.vector(v)) }},
	}
}

func (x *x86) storeSingles(vector int, to operand.Mem) {
	if x.wide() {
		x.VCVTPD2PS(x.vector(vector), x.half(vector))
	} else {
		x.VCVTPD2PSY(x.vector(vector), x.half(vector))
	}
	x.VMOVUPS(x.half(vector), to)
}

func (x *x86) repeatDouble(bits uint64, vector int) reg.Register {
	word := x.GP64()
	x.MOVQ(operand.U64(bits), word)
	x.VMOVQ(word, xmm(vector))
	x.VBROADCASTSD(xmm(vector), x.vector(vector))
	return x.vector(vector)
}

// eachDoubles emits a loop over dst, which fills whole vectors of float64. body gets
// the address of the present values in a slice of some bytes each.
func (x *x86) eachDoubles(slices []string, body func(at func(slice string, bytes uint8) operand.Mem)) {
	pointers, i, length, done := map[string]reg.Register{}, x.GP64(), x.Load(x.Param("dst").Len(), x.GP64()), x.newLabel("done")
	for _, name := range slices {
		pointers[name] = x.pointer(name)
	}
	x.XORQ(i, i)
	x.TESTQ(length, length)
	x.JZ(done)
	loop := x.hotLoop()
	body(func(slice string, bytes uint8) operand.Mem {
		return operand.Mem{Base: pointers[slice], Index: i, Scale: bytes}
	})
	x.ADDQ(operand.U8(x.lanes/2), i)
	x.CMPQ(i, length)
	x.JLT(loop)
	x.place(done)
	x.finish()
}

// units emits the kernels of the kernel package's units.go.
func (x *x86) units() {
	for _, raw := range x.rawTypes() {
		x.scale(raw)
	}
	x.unscale()
	x.restore()
}

func (x *x86) scale(raw rawType) {
	x.function("scale"+raw.name, "scale"+raw.name, "(dst []float32, raw []"+raw.goType+", offsets, scales []float64)")
	x.eachDoubles([]string{"dst", "raw", "offsets", "scales"}, func(at func(string, uint8) operand.Mem) {
		v := x.vector(0)
		raw.load(at("raw", raw.bytes), 0)
		x.VSUBPD(at("offsets", 8), v, v)
		x.VDIVPD(at("scales", 8), v, v)
		x.storeSingles(0, at("dst", 4))
	})
}

// unscaled loads raw values into vector 0.
func (x *x86) unscaled(at func(string, uint8) operand.Mem, slice string) {
	v := x.vector(0)
	x.VCVTPS2PD(at(slice, 4), v)
	x.VMULPD(at("scales", 8), v, v)
	x.VADDPD(at("offsets", 8), v, v)
}

// floor raises vector 0 to the floors. NaN stays.
func (x *x86) floor(at func(string, uint8) operand.Mem) {
	x.VMOVUPD(at("floors", 8), x.vector(1))
	x.VMAXPD(x.vector(0), x.vector(1), x.vector(0))
}

func (x *x86) unscale() {
	x.function("unscale", "unscale", "(dst []float32, offsets, scales, floors []float64)")
	x.eachDoubles([]string{"dst", "offsets", "scales", "floors"}, func(at func(string, uint8) operand.Mem) {
		x.unscaled(at, "dst")
		x.floor(at)
		x.storeSingles(0, at("dst", 4))
	})
}

func (x *x86) restore() {
	const lessThan = operand.U8(1)
	x.function("restore", "restore", "(dst []float64, scaled []float32, offsets, scales, floors, times, overs, inverses []float64)")
	v, steps, fine := x.vector(0), x.vector(1), x.vector(2)
	rounder, largest, unsigned := x.repeatDouble(math.Float64bits(3<<51), 3), x.repeatDouble(math.Float64bits(1<<51), 4), x.repeatDouble(1<<63-1, 5)
	x.eachDoubles([]string{"dst", "scaled", "offsets", "scales", "floors", "times", "overs", "inverses"}, func(at func(string, uint8) operand.Mem) {
		x.unscaled(at, "scaled")
		x.VMULPD(at("inverses", 8), v, steps)
		x.VANDPD(unsigned, steps, fine)
		x.VADDPD(rounder, steps, steps)
		x.VSUBPD(rounder, steps, steps)
		x.VMULPD(at("times", 8), steps, steps)
		if x.wide() {
			x.VCMPPD(lessThan, largest, fine, reg.K1)
			x.VDIVPD(at("overs", 8), steps, reg.K1, v)
		} else {
			x.VCMPPD(lessThan, largest, fine, fine)
			x.VDIVPD(at("overs", 8), steps, steps)
			x.VBLENDVPD(fine, steps, v, v)
		}
		x.floor(at)
		x.VMOVUPD(v, at("dst", 8))
	})
}
