package main

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// constants is the table from which a family's formulas broadcast their
// constants. It starts with the lanes' numbers.
type constants struct {
	x     *x86
	words []uint32
}

func newConstants(x *x86) *constants {
	c := &constants{x: x}
	for lane := range x.lanes {
		c.words = append(c.words, uint32(lane))
	}
	return c
}

func (c *constants) name() string { return "constants" + c.x.suffix }

func (c *constants) at(word uint32) operand.Mem {
	if !slices.Contains(c.words, word) {
		c.words = append(c.words, word)
	}
	return operand.NewDataAddr(operand.NewStaticSymbol(c.name()), 4*slices.Index(c.words, word))
}

func (c *constants) emit() {
	c.x.table(c.name(), len(c.words), func(i int) uint32 { return c.words[i] })
}

// x86Loop emits one formula.
type x86Loop struct {
	*x86
	plan
	formula   *formula
	uniforms  map[*value]operand.Op
	pointers  map[string]reg.Register
	position  reg.Register
	countStep *value
	mask      reg.Register // nil but for the last, partial vector
}

func (x *x86) vectorLoop(f *formula, c *constants) {
	x.function(f.field, f.name(), f.signature())
	l := &x86Loop{x86: x, plan: f.plan(x.registers, 2), formula: f, pointers: map[string]reg.Register{}, position: x.GP64()}
	if f.counter != nil {
		l.countStep = f.constant(f.counter.bits * uint32(x.lanes))
	}
	l.broadcastUniforms(c)
	if f.counter != nil {
		counter := x.vector(l.counter)
		x.VBROADCASTSS(c.at(f.counter.bits), counter)
		x.VPMULLD(c.at(0), counter, counter)
		x.VPADDD(l.uniforms[f.counter.args[0]], counter, counter)
	}
	for _, name := range f.slices {
		l.pointers[name] = x.pointer(name)
	}
	if f.sums {
		for _, sum := range l.sums {
			x.VXORPS(x.vector(sum), x.vector(sum), x.vector(sum))
		}
	}
	left, done := x.Load(x.Param(f.slices[0]).Len(), x.GP64()), x.newLabel("done")
	x.XORQ(l.position, l.position)
	l.wholeVectors(left, l.unroll)
	l.wholeVectors(left, 1)
	x.TESTQ(left, left)
	x.JZ(done)
	l.mask = x.vector(l.slots) // the second copy's registers are free now
	x.setMask(left, l.mask)
	l.body(1)
	x.place(done)
	if f.sums {
		l.returnSum()
	}
	x.finish()
}

// broadcastUniforms puts them in the spare registers, and the rest on the stack.
func (l *x86Loop) broadcastUniforms(c *constants) {
	l.uniforms = map[*value]operand.Op{}
	size, spare := 4*l.lanes, l.registers-l.firstFreeRegister
	stack := l.GP64()
	if spilled := len(l.formula.uniforms) - spare; spilled > 0 {
		l.LEAQ(l.AllocLocal(size*(spilled+1)).Offset(size-1), stack)
		l.ANDQ(operand.I32(-size), stack)
	}
	for i, u := range l.formula.uniforms {
		source := c.at(u.bits)
		if u.name != "" {
			source = l.scalar(u.name)
		}
		if i < spare {
			l.uniforms[u] = l.vector(l.firstFreeRegister + i)
			l.VBROADCASTSS(source, l.uniforms[u])
			continue
		}
		l.uniforms[u] = l.at(stack, i-spare)
		l.VBROADCASTSS(source, l.vector(l.scratch))
		l.VMOVAPS(l.vector(l.scratch), l.uniforms[u])
	}
}

func (l *x86Loop) wholeVectors(left reg.Register, copies int) {
	step, done := operand.U8(copies*l.lanes), l.newLabel("fewer")
	l.CMPQ(left, step)
	l.JLT(done)
	loop := l.hotLoop()
	l.body(copies)
	l.ADDQ(step, l.position)
	l.SUBQ(step, left)
	l.CMPQ(left, step)
	l.JGE(loop)
	l.place(done)
}

func (l *x86Loop) body(copies int) {
	for _, step := range l.formula.steps {
		for i := range copies {
			l.step(step, i)
		}
	}
}

func (l *x86Loop) operand(v *value, nth int) operand.Op {
	if v.op == opUniform {
		return l.uniforms[v]
	}
	return l.vector(l.register(v, nth))
}

// inRegister loads op if it is on the stack: an instruction takes only one such operand.
func (l *x86Loop) inRegister(op operand.Op) reg.Register {
	if r, ok := op.(reg.Register); ok {
		return r
	}
	l.VMOVAPS(op, l.vector(l.scratch))
	return l.vector(l.scratch)
}

func (l *x86Loop) step(v *value, nth int) {
	dst := l.vector(l.register(v, nth))
	element := operand.Mem{Base: l.pointers[v.name], Index: l.position, Scale: 4, Disp: 4 * l.lanes * nth}
	var args []operand.Op
	for _, arg := range v.args {
		args = append(args, l.operand(arg, nth))
	}
	switch v.op {
	case opLoad:
		l.loadVector(element, dst, l.mask)
	case opStore:
		l.storeVector(l.inRegister(args[0]), element, l.mask)
	case opCount:
		l.VMOVAPS(l.vector(l.counter), dst)
		l.VPADDD(l.uniforms[l.countStep], dst, l.vector(l.counter))
	case opSum:
		l.addToSum(args[0], l.vector(l.sums[nth%len(l.sums)]))
	case opMulAdd:
		l.mulAdd(args[0], args[1], args[2], dst)
	case opLess:
		l.less(l.inRegister(args[0]), args[1], dst)
	case opSqrt, opToFloat:
		l.instruction(v.op)(args[0], dst)
	case opShiftLeft, opShiftRight, opShiftRightSigned:
		l.instruction(v.op)(operand.U8(v.bits), l.inRegister(args[0]), dst)
	case opMin, opMax, opAndNot: // x86 takes these the other way round
		l.instruction(v.op)(args[0], l.inRegister(args[1]), dst)
	default:
		l.instruction(v.op)(args[1], l.inRegister(args[0]), dst)
	}
}

func (x *x86) instruction(o op) func(...operand.Op) {
	return map[op]func(...operand.Op){
		opAdd: x.VADDPS, opSub: x.VSUBPS, opMul: x.VMULPS, opDiv: x.VDIVPS, opSqrt: x.VSQRTPS,
		opMin: x.VMINPS, opMax: x.VMAXPS, opMinNumber: x.VMINPS, opMaxNumber: x.VMAXPS,
		opAnd: x.VANDPS, opAndNot: x.VANDNPS, opOr: x.VORPS, opXor: x.VXORPS,
		opAddInt: x.VPADDD, opMulInt: x.VPMULLD, opToFloat: x.VCVTDQ2PS,
		opShiftLeft: x.VPSLLD, opShiftRight: x.VPSRLD, opShiftRightSigned: x.VPSRAD,
	}[o]
}

// mulAdd sets dst to a·b + c, in the form that overwrites whichever of them is in dst.
func (l *x86Loop) mulAdd(a, b, c operand.Op, dst reg.Register) {
	if b == dst || a != dst && operand.IsMem(a) {
		a, b = b, a
	}
	switch {
	case a == dst && operand.IsMem(b):
		l.VFMADD132PS(b, l.inRegister(c), dst)
	case a == dst:
		l.VFMADD213PS(c, b, dst)
	default:
		if c != dst {
			l.VMOVAPS(c, dst)
		}
		l.VFMADD231PS(b, l.inRegister(a), dst)
	}
}

func (l *x86Loop) less(a, b operand.Op, dst reg.Register) {
	const lessThan = operand.U8(1)
	if l.wide() {
		l.VCMPPS(lessThan, b, a, reg.K2)
		l.VPMOVM2D(reg.K2, dst)
	} else {
		l.VCMPPS(lessThan, b, a, dst)
	}
}

func (l *x86Loop) addToSum(term operand.Op, sum reg.Register) {
	switch join := l.instruction(l.formula.join); {
	case l.mask == nil:
		join(term, sum, sum)
	case l.wide():
		join(term, sum, reg.K1, sum)
	default:
		l.VANDPS(term, l.mask, l.vector(l.scratch))
		join(l.vector(l.scratch), sum, sum)
	}
}

func (l *x86Loop) returnSum() {
	join := l.instruction(l.formula.join)
	join(l.vector(l.sums[0]), l.vector(l.sums[1]), l.vector(0))
	if l.wide() {
		l.VEXTRACTF32X8(operand.U8(1), reg.Z0, reg.Y1)
		join(reg.Y1, reg.Y0, reg.Y0)
	}
	l.VEXTRACTF128(operand.U8(1), reg.Y0, reg.X1)
	join(reg.X1, reg.X0, reg.X0)
	l.VMOVSHDUP(reg.X0, reg.X1)
	join(reg.X1, reg.X0, reg.X0)
	l.VMOVHLPS(reg.X0, reg.X0, reg.X1)
	join(reg.X1, reg.X0, reg.X0)
	result, _ := l.ReturnIndex(0).Resolve()
	l.VMOVSS(reg.X0, result.Addr)
}
