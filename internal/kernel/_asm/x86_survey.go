package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// surveyColumns and the order of the fields match the kernel package's Survey.
const surveyColumns = 8

const (
	surveyOrigin = iota
	surveySum
	surveySquares
	surveyLow
	surveyHigh
	surveyAboveLow
	surveyBelowHigh
	surveyPrevious
	surveyLows
	surveyHighs
	surveySteps
	surveyFractions
	surveyNews
)

// survey emits AddRows for a vector of columns.
func (x *x86) survey(raw rawType) {
	const equal, notAtLeast, notAtMost, truncate = 0, 9, 6, 3
	x.function("survey"+raw.name, "survey"+raw.name, "(state []float64, values []"+raw.goType+", rows, stride int)")
	state, values, rows, stride := x.pointer("state"), x.pointer("values"), x.integer("rows"), x.integer("stride")
	field := func(i int) operand.Mem { return operand.Mem{Base: state, Disp: 8 * surveyColumns * i} }
	changed := []int{surveySum, surveySquares, surveyPrevious, surveyLows, surveyHighs, surveySteps, surveyFractions, surveyNews}
	held := map[int]reg.Register{}
	v, a, b, one := x.vector(0), x.vector(1), x.vector(2), x.repeatDouble(math.Float64bits(1), 3)
	for i, f := range changed {
		if held[f] = x.vector(4 + i); f < surveyLows {
			x.VMOVUPD(field(f), held[f])
		} else {
			x.VXORPD(held[f], held[f], held[f])
		}
	}
	// compare sets all bits, which is −1, where it holds.
	compare := func(predicate operand.U8, left reg.Register, right operand.Op, dst reg.Register) {
		if x.wide() {
			x.VCMPPD(predicate, right, left, reg.K1)
			x.VPMOVM2Q(reg.K1, dst)
		} else {
			x.VCMPPD(predicate, right, left, dst)
		}
	}
	extreme := func(value, next, count int, beyond operand.U8) {
		compare(equal, v, field(value), a)
		compare(beyond, v, field(next), b)
		x.VPSUBQ(a, held[count], held[count])
		x.VANDNPD(b, a, b)
		x.VORPD(b, held[surveyNews], held[surveyNews])
	}
	ahead := x.copyOf(rows) // The next call takes the rows that follow.
	x.IMULQ(stride, ahead)
	loop := x.hotLoop()
	x.PREFETCHT1(operand.Mem{Base: values, Index: ahead, Scale: raw.bytes})
	raw.load(operand.Mem{Base: values}, 0)
	x.VSUBPD(field(surveyOrigin), v, a)
	x.VADDPD(a, held[surveySum], held[surveySum])
	x.VMULPD(a, a, a)
	x.VADDPD(a, held[surveySquares], held[surveySquares])
	extreme(surveyLow, surveyAboveLow, surveyLows, notAtLeast)
	extreme(surveyHigh, surveyBelowHigh, surveyHighs, notAtMost)
	x.VSUBPD(held[surveyPrevious], v, a)
	x.VMOVAPD(v, held[surveyPrevious])
	compare(equal, a, one, a)
	x.VPSUBQ(a, held[surveySteps], held[surveySteps])
	if x.wide() {
		x.VRNDSCALEPD(operand.U8(truncate), v, a)
	} else {
		x.VROUNDPD(operand.U8(truncate), v, a)
	}
	x.VXORPD(v, a, a)
	x.VORPD(a, held[surveyFractions], held[surveyFractions])
	x.LEAQ(operand.Mem{Base: values, Index: stride, Scale: raw.bytes}, values)
	x.DECQ(rows)
	x.JNZ(loop)
	for _, f := range changed {
		x.VMOVUPD(held[f], field(f))
	}
	x.finish()
}
