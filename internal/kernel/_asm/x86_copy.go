package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (x *x86) copyRows() {
	x.function("copyRows", "copyRows", copySignature)
	x.forEachStrip(x.integer("cols"), sparseWidth/x.lanes, func(s strip) {
		dst, src, rows := x.pointer("dst"), x.pointer("src"), x.integer("rows")
		dstStride, srcStride := x.inBytes(x.integer("dstStride")), x.inBytes(x.integer("srcStride"))
		loop := x.hotLoop()
		for v := range s.vectors {
			x.loadVector(x.at(src, v), x.vector(v), s.maskOf(v))
			x.storeVector(x.vector(v), x.at(dst, v), nil)
		}
		x.ADDQ(srcStride, src)
		x.ADDQ(dstStride, dst)
		x.DECQ(rows)
		x.JNZ(loop)
	})
}

func (x *x86) pairBF16() {
	x.function("pairBF16", "pairBF16", pairSignature)
	first, second, half, upper := x.vector(0), x.vector(1), x.vector(2), x.vector(3)
	for _, constant := range []struct {
		bits operand.U32
		to   reg.Register
	}{{0x8000, half}, {0xffff0000, upper}} {
		word := x.GP32()
		x.MOVL(constant.bits, word)
		x.VPBROADCASTD(word, constant.to)
	}
	dst, low, high, rows, whole := x.pointer("dst"), x.pointer("low"), x.pointer("high"), x.integer("rows"), x.integer("cols")
	dstStride, srcStride, rest, col := x.inBytes(x.integer("dstStride")), x.inBytes(x.integer("srcStride")), x.copyOf(whole), x.GP64()
	x.ANDQ(operand.U8(x.lanes-1), rest)
	x.SUBQ(rest, whole)
	x.setMask(rest, nil)
	pair := func(mask reg.Register) {
		const orAnd = 0xf8 // a | b & c
		x.loadVector(operand.Mem{Base: low, Index: col, Scale: 4}, first, mask)
		x.loadVector(operand.Mem{Base: high, Index: col, Scale: 4}, second, mask)
		x.VPADDD(half, first, first)
		x.VPADDD(half, second, second)
		x.VPSRLD(operand.U8(16), first, first)
		x.VPTERNLOGD(operand.U8(orAnd), upper, second, first)
		x.storeVector(first, operand.Mem{Base: dst, Index: col, Scale: 4}, mask)
	}
	row, check, next := x.newLabel("row"), x.newLabel("check"), x.newLabel("nextRow")
	x.place(row)
	x.XORQ(col, col)
	x.JMP(check)
	loop := x.hotLoop()
	pair(nil)
	x.ADDQ(operand.U8(x.lanes), col)
	x.place(check)
	x.CMPQ(col, whole)
	x.JLT(loop)
	x.TESTQ(rest, rest)
	x.JZ(next)
	pair(reg.K1)
	x.place(next)
	x.ADDQ(srcStride, low)
	x.ADDQ(srcStride, high)
	x.ADDQ(dstStride, dst)
	x.DECQ(rows)
	x.JNZ(row)
	x.finish()
}

// transpose works in 8 × 8 blocks in both families, since memory sets its pace.
func (x *x86) transpose() {
	x.function("transpose", "transpose", copySignature)
	dstStride, srcStride := x.inBytes(x.integer("dstStride")), x.inBytes(x.integer("srcStride"))
	srcStride3 := x.GP64()
	x.LEAQ(operand.Mem{Base: srcStride, Index: srcStride, Scale: 2}, srcStride3)
	x.overlappingBlocks("rows", func(i reg.Register) {
		x.overlappingBlocks("cols", func(j reg.Register) {
			top, bottom := x.element("src", i, srcStride, j), x.GP64()
			x.LEAQ(operand.Mem{Base: top, Index: srcStride, Scale: 4}, bottom)
			dst := x.element("dst", j, dstStride, i)
			for half := range 2 {
				for row, offset := range []operand.Mem{{}, {Index: srcStride, Scale: 1}, {Index: srcStride, Scale: 2}, {Index: srcStride3, Scale: 1}} {
					offset.Disp, offset.Base = 16*half, top
					x.VMOVUPS(offset, vectorOfSize(row, 16))
					offset.Base = bottom
					x.VINSERTF128(operand.U8(1), offset, vectorOfSize(row, 32), vectorOfSize(row, 32))
				}
				x.storeTransposed(dst, dstStride)
			}
		})
	})
	x.finish()
}

// storeTransposed transposes the 4 × 4 blocks in each half of Y0 to Y3, stores four rows and moves dst on.
func (x *x86) storeTransposed(dst, stride reg.Register) {
	y := func(i int) reg.Register { return vectorOfSize(i, 32) }
	for pair := range 2 {
		x.VUNPCKLPS(y(2*pair+1), y(2*pair), y(4+pair))
		x.VUNPCKHPS(y(2*pair+1), y(2*pair), y(6+pair))
	}
	for row, pick := range []operand.U8{0x44, 0xee, 0x44, 0xee} {
		x.VSHUFPS(pick, y(5+row&2), y(4+row&2), y(row))
		x.VMOVUPS(y(row), operand.Mem{Base: dst})
		x.ADDQ(stride, dst)
	}
}

func (x *x86) element(slice string, row, stride, col reg.Register) reg.Register {
	address := x.copyOf(row)
	x.IMULQ(stride, address)
	x.ADDQ(x.pointer(slice), address)
	x.LEAQ(operand.Mem{Base: address, Index: col, Scale: 4}, address)
	return address
}

// overlappingBlocks loops over the blocks of a dimension. The last one ends at
// the edge and overlaps its neighbour, so there is no remainder.
func (x *x86) overlappingBlocks(dimension string, body func(start reg.Register)) {
	start, last := x.GP64(), x.integer(dimension)
	x.SUBQ(operand.U8(transposeBlock), last)
	x.XORQ(start, start)
	loop, done := x.newLabel("block"), x.newLabel("done")
	x.place(loop)
	body(start)
	x.CMPQ(start, last)
	x.JEQ(done)
	x.ADDQ(operand.U8(transposeBlock), start)
	x.CMPQ(start, last)
	x.CMOVQGT(last, start)
	x.JMP(loop)
	x.place(done)
}
