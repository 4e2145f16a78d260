package main

import (
	"fmt"
	"slices"
)

// neonLoop emits one formula. R0 counts the elements left, R1 is spare, and the slices' pointers follow.
type neonLoop struct {
	*neon
	plan
	formula *formula
	// single is true for the elements after the last whole vector, which go through lane 0.
	single bool
}

func (n *neon) vectorLoop(f *formula) {
	n.function(f.field, f.name(), f.signature())
	if f.counter != nil {
		f.constant(f.counter.bits)
		f.constant(f.counter.bits * uint32(n.lanes))
	}
	l := &neonLoop{neon: n, plan: f.plan(n.registers, 1), formula: f}
	if l.firstFreeRegister+len(f.uniforms) > n.registers {
		panic(fmt.Sprint(f.field, " has too many uniforms for the registers: ", l.firstFreeRegister+len(f.uniforms)))
	}
	l.prepare()
	l.repeat(l.unroll)
	l.repeat(1)
	sum := l.sums[0]
	if f.sums {
		n.vector(neonInstructions[f.join], sum, sum, l.sums[1])
		n.vector(neonJoinPairs[f.join], sum, sum, sum)
		n.vector(neonJoinPairs[f.join], sum, sum, sum)
	}
	l.single = true
	l.repeat(1)
	if f.sums {
		n.emit("FMOVS F%d, %s", sum, n.arguments["result"])
	}
	n.emit("RET")
}

func (l *neonLoop) prepare() {
	f := l.formula
	for i, u := range f.uniforms {
		l.broadcast(u, l.firstFreeRegister+i)
	}
	for _, name := range f.slices {
		l.argument(name, l.pointer(name))
	}
	l.argument("len "+f.slices[0], "R0")
	if f.sums {
		for _, sum := range l.sums {
			l.vector(neonInstructions[opXor], sum, sum, sum)
		}
	}
	if f.counter != nil {
		for lane := range l.lanes {
			l.emit("MOVD $%d, R1; VMOV R1, V%d.S[%d]", f.counter.bits*uint32(lane), l.counter, lane)
		}
		l.vector(neonInstructions[opAddInt], l.counter, l.counter, l.operand(f.counter.args[0], 0))
	}
}

func (l *neonLoop) pointer(slice string) string {
	return fmt.Sprint("R", 2+slices.Index(l.formula.slices, slice))
}

func (l *neonLoop) broadcast(u *value, register int) {
	if u.name == "" {
		l.emit("MOVD $%d, R1", u.bits)
	} else {
		l.emit("MOVWU %s, R1", l.arguments[u.name])
	}
	l.emit("VDUP R1, V%d.S4", register)
}

func (l *neonLoop) operand(v *value, nth int) int {
	if v.op == opUniform {
		return l.firstFreeRegister + slices.Index(l.formula.uniforms, v)
	}
	return l.register(v, nth)
}

func (l *neonLoop) repeat(copies int) {
	elements := copies * l.lanes
	if l.single {
		elements = 1
	}
	loop, done := l.loop(), l.newLabel("fewer")
	l.emit("CMP $%d, R0; BLT %s", elements, done)
	for _, step := range l.formula.steps {
		for i := range copies {
			l.step(step, i)
		}
	}
	for _, name := range l.formula.slices {
		l.emit("ADD $%d, %s", 4*elements, l.pointer(name))
	}
	l.emit("SUB $%d, R0; B %s", elements, loop)
	l.place(done)
}

func (l *neonLoop) step(v *value, nth int) {
	dst, transfer, lanes := l.register(v, nth), "FMOVQ", l.lanes
	if l.single {
		transfer, lanes = "FMOVS", 1
	}
	arg := func(i int) int { return l.operand(v.args[i], nth) }
	instruction := neonInstructions[v.op]
	switch v.op {
	case opLoad:
		l.emit("%s %d(%s), F%d", transfer, 16*nth, l.pointer(v.name), dst)
	case opStore:
		l.emit("%s F%d, %d(%s)", transfer, arg(0), 16*nth, l.pointer(v.name))
	case opCount:
		l.move(dst, l.counter)
		l.vector(neonInstructions[opAddInt], l.counter, dst, l.operand(l.formula.constant(v.bits*uint32(lanes)), 0))
	case opSum:
		sum := l.sums[nth%len(l.sums)]
		l.vector(neonInstructions[l.formula.join], sum, sum, arg(0))
	case opMulAdd:
		l.mulAdd(v, nth)
	case opLess:
		l.vector(instruction, dst, arg(1), arg(0))
	case opSqrt, opToFloat:
		l.vector(instruction, dst, arg(0))
	case opShiftLeft, opShiftRight, opShiftRightSigned:
		encoded := 64 - v.bits
		if v.op == opShiftLeft {
			encoded = 32 + v.bits
		}
		l.vector(neonInstruction{fmt.Sprintf("%s (by %d)", instruction.mnemonic, v.bits), instruction.word | encoded<<16}, dst, arg(0))
	default:
		l.vector(instruction, dst, arg(0), arg(1))
	}
}

// mulAdd works around FMLA's having only the form that overwrites the addend.
func (l *neonLoop) mulAdd(v *value, nth int) {
	dst, a, b := l.register(v, nth), l.operand(v.args[0], nth), l.operand(v.args[1], nth)
	sum := dst
	if a == dst || b == dst {
		sum = l.scratch
	}
	if addend := l.operand(v.args[2], nth); addend != sum {
		l.move(sum, addend)
	}
	l.vector(neonMultiplyAdd, sum, a, b)
	if sum != dst {
		l.move(dst, sum)
	}
}
