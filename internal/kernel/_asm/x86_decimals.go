package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These match the kernel package's decimalShapes.
const longestDecimal, shapeShift, divisorOffset = 15, 5, 16

// decimalParser emits ParseDecimals. It finds and checks the fields of a window of 64 bytes
// in masks with a bit for each byte, so that no branch depends on a field's length or sign.
type decimalParser struct {
	*x86
	constants *constants
	used      int // vector registers
	window    reg.Register
}

// repeat returns a new register full of a word.
func (p *decimalParser) repeat(word uint32) int {
	p.used++
	p.VPBROADCASTD(p.constants.at(word), ymm(p.used))
	return p.used
}

func (p *decimalParser) repeatByte(b byte) int { return p.repeat(uint32(b) * 0x01010101) }

func (p *decimalParser) repeatParam(name string) int {
	p.used++
	p.VMOVD(p.Load(p.Param(name), p.GP32()), xmm(p.used))
	p.VPBROADCASTB(xmm(p.used), ymm(p.used))
	return p.used
}

func xmm(i int) reg.Register { return vectorOfSize(i, 16) }
func ymm(i int) reg.Register { return vectorOfSize(i, 32) }

// mask returns the top bit of each byte that test leaves in register 0.
func (p *decimalParser) mask(test func(half operand.Mem)) reg.Register {
	low, high := p.GP64(), p.GP64()
	for i, bits := range []reg.GPVirtual{low, high} {
		test(operand.Mem{Base: p.window, Disp: 32 * i})
		p.VPMOVMSKB(ymm(0), bits.As32())
	}
	p.SHLQ(operand.U8(32), high)
	p.ORQ(high, low)
	return low
}

func (p *decimalParser) equal(repeated int) reg.Register {
	return p.mask(func(half operand.Mem) { p.VPCMPEQB(half, ymm(repeated), ymm(0)) })
}

// next returns the mask of the bytes that follow those of a mask, with first for byte 0.
func (p *decimalParser) next(mask reg.Register, first int) reg.Register {
	moved := p.GP64()
	p.LEAQ(operand.Mem{Base: mask, Index: mask, Scale: 1, Disp: first}, moved)
	return moved
}

func (x *x86) parseDecimals(c *constants) {
	const reach = 64 + 16 // bytes that the last field of a window may read
	x.function("parseDecimals", "parseDecimals", "(dst []float64, text string, shapes []decimalShape, delimiter, mark uint32) (count, length int)")
	p := &decimalParser{x86: x, constants: c, used: 1, window: x.Load(x.Param("text").Base(), x.GP64())}
	delimiter, mark := p.repeatParam("delimiter"), p.repeatParam("mark")
	feed, carriage, minus, zero := p.repeatByte('\n'), p.repeatByte('\r'), p.repeatByte('-'), p.repeatByte('0')
	toLowest, aboveDigits := p.repeatByte(0x80-'0'), p.repeatByte(0x80+10)
	tens, hundreds, myriads := p.repeat(0x010a010a), p.repeat(1<<16|100), p.repeat(1<<16|10000)
	eightPlaces := p.repeat(math.Float32bits(1e8))
	x.VCVTPS2PD(xmm(eightPlaces), xmm(eightPlaces))

	dst, left, start := x.pointer("dst"), x.Load(x.Param("dst").Len(), x.GP64()), x.GP64()
	nextWindow, done := x.newLabel("window"), x.newLabel("done")
	x.place(nextWindow)
	x.XORQ(start, start)
	last := x.Load(x.Param("text").Base(), x.GP64())
	x.ADDQ(x.Load(x.Param("text").Len(), x.GP64()), last)
	x.SUBQ(p.window, last)
	x.CMPQ(last, operand.U8(reach))
	x.JLT(done)

	stop, ends, marks := p.equal(feed), p.equal(delimiter), p.equal(mark)
	x.ORQ(p.equal(carriage), stop)
	x.ORQ(stop, ends)
	digits := p.mask(func(half operand.Mem) {
		x.VPADDB(half, ymm(toLowest), ymm(0))
		x.VPCMPGTB(ymm(0), ymm(aboveDigits), ymm(0))
	})
	p.keepPlainFields(ends, stop, marks, digits, minus, zero)
	x.JZ(done)
	x.ORQ(ends, marks)

	shapes, end, shape, place, v := x.pointer("shapes"), x.GP64(), x.GP64(), x.GP64(), xmm(0)
	nextField := x.hotLoop()
	x.TZCNTQ(ends, end)
	x.MOVQ(end, shape)
	x.SUBQ(start, shape)
	x.CMPQ(shape, operand.U8(longestDecimal))
	x.JGT(done)
	x.SHRXQ(start, marks, place)
	x.TZCNTQ(place, place)
	x.SHLQ(operand.U8(4), shape)
	x.ADDQ(place, shape)
	x.SHLQ(operand.U8(shapeShift), shape)
	field := operand.Mem{Base: p.window, Index: start, Scale: 1}
	x.VMOVDQU(field, v)
	x.VPSHUFB(operand.Mem{Base: shapes, Index: shape, Scale: 1}, v, v)
	x.VPSUBUSB(xmm(zero), v, v) // A sign becomes a zero.
	x.VPMADDUBSW(xmm(tens), v, v)
	x.VPMADDWD(xmm(hundreds), v, v)
	x.VPACKUSDW(v, v, v)
	x.VPMADDWD(xmm(myriads), v, v)
	x.VCVTDQ2PD(v, v)
	x.VUNPCKHPD(v, v, xmm(1))
	x.VFMADD213SD(xmm(1), xmm(eightPlaces), v)
	x.VDIVSD(operand.Mem{Base: shapes, Index: shape, Scale: 1, Disp: divisorOffset}, v, v)
	x.VPCMPEQB(field, xmm(minus), xmm(1))
	x.VPSLLQ(operand.U8(63), xmm(1), xmm(1))
	x.VPOR(xmm(1), v, v)
	x.VMOVSD(v, operand.Mem{Base: dst})
	x.ADDQ(operand.U8(8), dst)
	x.LEAQ(operand.Mem{Base: end, Disp: 1}, start)
	x.DECQ(left)
	x.JZ(done)
	x.BLSRQ(ends, ends)
	x.JNZ(nextField)
	x.TESTQ(stop, stop)
	x.JNZ(done)
	x.ADDQ(start, p.window)
	x.JMP(nextWindow)

	x.place(done)
	count := x.Load(x.Param("dst").Len(), x.GP64())
	x.SUBQ(left, count)
	x.Store(count, x.Return("count"))
	x.ADDQ(p.window, start)
	x.SUBQ(x.Load(x.Param("text").Base(), x.GP64()), start)
	x.Store(start, x.Return("length"))
	x.finish()
}

// keepPlainFields keeps the ends up to the first line end in stop, and before the first
// byte that has no place in a plain number, which it adds to stop. It tests ends for zero.
func (p *decimalParser) keepPlainFields(ends, stop, marks, digits reg.Register, minus, zero int) {
	starts, bad := p.next(ends, 1), p.equal(minus)
	p.ANDQ(starts, bad)
	for _, fine := range []reg.Register{ends, marks, digits} {
		p.ORQ(fine, bad)
	}
	p.NOTQ(bad)

	leadingZeros := p.copyOf(digits)
	p.SHRQ(operand.U8(1), leadingZeros)
	p.ANDQ(starts, leadingZeros)
	p.ANDQ(p.equal(zero), leadingZeros)
	p.ORQ(leadingZeros, bad)

	afterNoDigit := p.next(digits, 0)
	p.ANDNQ(ends, afterNoDigit, afterNoDigit)
	p.ORQ(afterNoDigit, bad)

	secondMarks := p.next(marks, 0)
	p.ADDQ(digits, secondMarks) // The carry runs through the fraction's digits.
	p.ANDQ(marks, secondMarks)
	p.ORQ(secondMarks, bad)

	p.ORQ(bad, stop)
	upToStop := p.GP64()
	p.BLSMSKQ(stop, upToStop)
	p.ANDQ(upToStop, ends)
	p.ANDNQ(ends, bad, ends)
}
