package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fixedTile sums products of 16-bit integers, and then turns the sums into floats.
func (x *x86) fixedTile(s sums, a reg.Register, rows int) {
	for i := range rows * s.vectors {
		x.VXORPS(x.vector(i), x.vector(i), x.vector(i))
	}
	unmasked := s
	unmasked.mask = nil
	x.multiplyTile(unmasked, a, rows, x.dotProductInt16)
	if s.mask != nil && !x.wide() {
		x.maskLastVector(x.fromTile("n"))
	}
	unit, start := x.vector(rows*s.vectors), x.vector(rows*s.vectors+1)
	x.VBROADCASTSS(x.scalar("unit"), unit)
	stride := x.inBytes(x.fromTile("startRow"))
	for row := range rows {
		x.VBROADCASTSS(x.at(s.start, 0), start)
		x.ADDQ(stride, s.start)
		for v := range s.vectors {
			x.VCVTDQ2PS(s.at(row, v), s.at(row, v))
			x.VFMADD213PS(start, unit, s.at(row, v))
		}
	}
}

// dotProductInt16 takes two instructions in AVX2, and the mask's register between them.
func (x *x86) dotProductInt16(ops ...operand.Op) {
	if x.wide() {
		x.VPDPWSSD(ops...)
		return
	}
	products := x.vector(x.registers - 1)
	x.VPMADDWD(ops[0], ops[1], products)
	x.VPADDD(products, ops[2], ops[2])
}
