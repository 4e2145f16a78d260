package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sparsePanel emits the kernel for a sparse left factor, one row at a time.
func (x *x86) sparsePanel() {
	x.function("sparsePanel", "sparsePanel", sparseSignature)
	x.tile = x.integer("t")
	x.forEachStrip(x.fromTile("n"), sparseWidth/x.lanes, func(columns strip) {
		x.sparseRows(columns, func(s sums, row, factor reg.Register) {
			for v := range s.vectors {
				var source operand.Op = x.at(row, v)
				if mask := s.maskOf(v); mask != nil {
					source = x.vector(s.vectors + 1)
					x.loadVector(x.at(row, v), x.vector(s.vectors+1), mask)
				}
				x.VFMADD231PS(source, factor, s.at(0, v))
			}
		})
	})
}

// sparsePanelBF16 widens the halves of b's words itself, since the instruction for them has a longer latency.
func (x *x86) sparsePanelBF16() {
	x.function("sparsePanelBF16", "sparsePanelBF16", sparseSignature)
	x.tile = x.integer("t")
	words := sparseWidth / x.lanes
	low, high, upper, bits := x.vector(2*words+1), x.vector(2*words+2), x.vector(2*words+3), x.GP32()
	x.MOVL(operand.U32(0xffff0000), bits)
	x.VPBROADCASTD(bits, upper)
	x.forEachStrip(x.fromTile("n"), 2*words, func(columns strip) {
		x.sparseRows(columns, func(s sums, row, factor reg.Register) {
			for v := range min(words, s.vectors) {
				x.VMOVUPS(x.at(row, v), high)
				x.VPSLLD(operand.U8(16), high, low)
				x.VFMADD231PS(low, factor, s.at(0, v))
				if words+v < s.vectors {
					x.VPANDD(upper, high, high)
					x.VFMADD231PS(high, factor, s.at(0, words+v))
				}
			}
		})
	})
}

// sparseRows goes through the rows and their entries. addTerm adds factor times a row of b to the sums.
func (x *x86) sparseRows(columns strip, addTerm func(s sums, row, factor reg.Register)) {
	const entryBytes = 8
	s := sums{x, x.fromTile("c"), x.fromTile("start"), columns}
	b, left, starts, entries := x.fromTile("b"), x.fromTile("m"), x.pointer("starts"), x.pointer("entries")
	entry, end, row, factor := x.GP64(), x.GP64(), x.GP64(), x.vector(s.vectors)
	bStep := x.inBytes(x.fromTile("bRow"))
	next, summed := x.newLabel("nextRow"), x.newLabel("summed")
	x.place(next)
	s.load(1)
	x.MOVLQSX(operand.Mem{Base: starts}, entry)
	x.MOVLQSX(operand.Mem{Base: starts, Disp: 4}, end)
	x.CMPQ(entry, end)
	x.JGE(summed)
	loop := x.hotLoop()
	x.MOVL(operand.Mem{Base: entries, Index: entry, Scale: entryBytes}, row.As32())
	x.VBROADCASTSS(operand.Mem{Base: entries, Index: entry, Scale: entryBytes, Disp: 4}, factor)
	x.IMULQ(bStep, row)
	x.ADDQ(b, row)
	addTerm(s, row, factor)
	x.INCQ(entry)
	x.CMPQ(entry, end)
	x.JLT(loop)
	x.place(summed)
	s.store(1)
	x.ADDQ(operand.U8(4), starts)
	x.DECQ(left)
	x.JNZ(next)
}

// windows emits the kernel for one row times pruned weights. It permutes a
// window of the row instead of gathering, which costs a cycle a lane or more.
func (x *x86) windows() {
	x.function("windows", "windows", windowsSignature)
	sums, row, steps, bundles := x.pointer("sums"), x.pointer("x"), x.pointer("steps"), x.Load(x.Param("steps").Len(), x.GP64())
	offsets, picks, weights := x.pointer("offsets"), x.pointer("picks"), x.pointer("weights")
	left, offset, picked := x.GP64(), x.GP64(), x.vector(bundleVectors)
	next := x.newLabel("nextBundle")
	x.place(next)
	for v := range bundleVectors {
		x.VMOVUPS(x.at(sums, v), x.vector(v))
	}
	x.MOVLQSX(operand.Mem{Base: steps}, left)
	loop := x.hotLoop()
	for v := range bundleVectors {
		x.MOVL(operand.Mem{Base: offsets, Disp: 4 * v}, offset.As32())
		x.VPMOVZXBD(operand.Mem{Base: picks, Disp: x.lanes * v}, picked)
		x.VPERMPS(operand.Mem{Base: row, Index: offset, Scale: 4}, picked, picked)
		x.VFMADD231PS(x.at(weights, v), picked, x.vector(v))
	}
	x.ADDQ(operand.U32(4*bundleVectors), offsets)
	x.ADDQ(operand.U32(x.lanes*bundleVectors), picks)
	x.ADDQ(operand.U32(4*x.lanes*bundleVectors), weights)
	x.DECQ(left)
	x.JNZ(loop)
	for v := range bundleVectors {
		x.VMOVUPS(x.vector(v), x.at(sums, v))
	}
	x.ADDQ(operand.U32(4*x.lanes*bundleVectors), sums)
	x.ADDQ(operand.U8(4), steps)
	x.DECQ(bundles)
	x.JNZ(next)
	x.finish()
}

// listNonZeros emits listNonZerosGo for AVX-512, which can pack chosen lanes together.
func (x *x86) listNonZeros(c *constants) {
	const entryLanes = 8
	x.function("listNonZeros", "listNonZeros", "(entries []entry, row []float32) int")
	entries, row, left, count := x.pointer("entries"), x.pointer("row"), x.Load(x.Param("row").Len(), x.GP64()), x.GP64()
	v, columns, step, sizes, taken, bits := x.vector(0), x.vector(1), x.vector(2), x.vector(3), x.GP64(), x.GP64()
	x.VPMOVZXDQ(c.at(0), columns)
	x.repeatDouble(entryLanes, 2)
	x.repeatDouble((1<<31-1)<<32, 3)
	x.XORQ(count, count)
	loop := x.hotLoop()
	x.MOVQ(operand.U32(entryLanes), taken)
	x.CMPQ(left, taken)
	x.CMOVQLT(left, taken)
	x.setMask(taken, nil)
	x.VPMOVZXDQ_Z(operand.Mem{Base: row}, reg.K1, v)
	x.VPSLLQ(operand.U8(32), v, v)
	x.VPTESTMQ(sizes, v, reg.K2)
	x.VPORQ(columns, v, v)
	x.VPCOMPRESSQ_Z(v, reg.K2, v)
	x.VMOVDQU64(v, reg.K1, operand.Mem{Base: entries, Index: count, Scale: 8})
	x.KMOVW(reg.K2, bits.As32())
	x.POPCNTL(bits.As32(), bits.As32())
	x.ADDQ(bits, count)
	x.VPADDQ(step, columns, columns)
	x.ADDQ(operand.U8(4*entryLanes), row)
	x.SUBQ(operand.U8(entryLanes), left)
	x.JGT(loop)
	x.Store(count, x.ReturnIndex(0))
	x.finish()
}
