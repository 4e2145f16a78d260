package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The kernels of float64 take four values at a time in both families, since the divider sets their pace.
const doubleLanes = 4

func doubles(i int) reg.Register { return vectorOfSize(i, 8*doubleLanes) }

// eachFour emits a loop over dst. body gets the address of the present values in a slice of some bytes each.
func (x *x86) eachFour(slices []string, body func(at func(slice string, bytes uint8) operand.Mem)) {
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
	x.ADDQ(operand.U8(doubleLanes), i)
	x.CMPQ(i, length)
	x.JLT(loop)
	x.place(done)
	x.finish()
}

// scale emits scaleGo for raw values of a type, which load brings into a vector.
func (x *x86) scale(name, rawType string, bytes uint8, load func(...operand.Op)) {
	x.function(name, name, "(dst []float32, raw []"+rawType+", offsets, scales []float64)")
	x.eachFour([]string{"dst", "raw", "offsets", "scales"}, func(at func(string, uint8) operand.Mem) {
		v, narrow := doubles(0), vectorOfSize(0, 4*doubleLanes)
		load(at("raw", bytes), v)
		x.VSUBPD(at("offsets", 8), v, v)
		x.VDIVPD(at("scales", 8), v, v)
		x.VCVTPD2PSY(v, narrow)
		x.VMOVUPS(narrow, at("dst", 4))
	})
}

func (x *x86) restore() {
	const lessThan = operand.U8(1)
	x.function("restore", "restore", "(dst []float64, scaled []float32, offsets, scales, times, overs, inverses []float64)")
	v, steps, fine, rounder, largest, unsigned := doubles(0), doubles(1), doubles(2), doubles(3), doubles(4), doubles(5)
	for i, bits := range []uint64{math.Float64bits(3 << 51), math.Float64bits(1 << 51), 1<<63 - 1} {
		word, low := x.GP64(), vectorOfSize(0, 16)
		x.MOVQ(operand.U64(bits), word)
		x.VMOVQ(word, low)
		x.VBROADCASTSD(low, []reg.Register{rounder, largest, unsigned}[i])
	}
	x.eachFour([]string{"dst", "scaled", "offsets", "scales", "times", "overs", "inverses"}, func(at func(string, uint8) operand.Mem) {
		x.VCVTPS2PD(at("scaled", 4), v)
		x.VMULPD(at("scales", 8), v, v)
		x.VADDPD(at("offsets", 8), v, v)
		x.VMULPD(at("inverses", 8), v, steps)
		x.VANDPD(unsigned, steps, fine)
		x.VCMPPD(lessThan, largest, fine, fine)
		x.VADDPD(rounder, steps, steps)
		x.VSUBPD(rounder, steps, steps)
		x.VMULPD(at("times", 8), steps, steps)
		x.VDIVPD(at("overs", 8), steps, steps)
		x.VBLENDVPD(fine, steps, v, v)
		x.VMOVUPD(v, at("dst", 8))
	})
}
