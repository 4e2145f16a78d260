package main

import (
	"fmt"
	"math"
	"strings"
)

// A formula is a kernel that works value by value, written once for every
// instruction set. Its methods record steps; a back end turns them into a loop.
type formula struct {
	field    string   // where it goes in the kernel package's vectorKernels
	params   []string // Go parameters, in order
	slices   []string // the first sets the length
	steps    []*value
	uniforms []*value // constants and scalar parameters
	sums     bool     // it returns a total
	join     op       // of a total's terms: opAdd or opMax
	counter  *value   // the step that counts the elements, if there is one
}

type op int

const (
	opUniform op = iota
	opLoad
	opStore
	opCount
	opSum
	opMulAdd
	opAdd
	opSub
	opMul
	opDiv
	opSqrt
	opMin // NaN in the first argument stays NaN
	opMax
	opMinNumber // NaN in the first argument gives the second
	opMaxNumber
	opLess // all bits set where true
	opAnd
	opAndNot // first &^ second
	opOr
	opXor
	opAddInt
	opMulInt
	opShiftLeft
	opShiftRight
	opShiftRightSigned
	opToFloat // from int32
)

// value is one vector of 32-bit lanes, and the step that makes it.
type value struct {
	f    *formula
	op   op
	args []*value
	name string // of a slice or a scalar parameter
	bits uint32 // of a constant, a shift or a stride
	slot int    // the register, among those of one vector's steps
}

type slice struct {
	f    *formula
	name string
}

func (f *formula) slice(name string) slice {
	f.params, f.slices = append(f.params, name+" []float32"), append(f.slices, name)
	return slice{f, name}
}

func (f *formula) scalar(name, kind string) *value {
	f.params = append(f.params, name+" "+kind)
	f.uniforms = append(f.uniforms, &value{f: f, name: name})
	return f.uniforms[len(f.uniforms)-1]
}

func (f *formula) float(name string) *value { return f.scalar(name, "float32") }

func (f *formula) constant(bits uint32) *value {
	for _, u := range f.uniforms {
		if u.name == "" && u.bits == bits {
			return u
		}
	}
	f.uniforms = append(f.uniforms, &value{f: f, bits: bits})
	return f.uniforms[len(f.uniforms)-1]
}

// operand accepts a value, a number, or a uint32 that stands for its bits.
func (f *formula) operand(x any) *value {
	switch x := x.(type) {
	case uint32:
		return f.constant(x)
	case int:
		return f.operand(float64(x))
	case float64:
		return f.constant(math.Float32bits(float32(x)))
	default:
		return x.(*value)
	}
}

func (f *formula) step(op op, args ...any) *value {
	v := &value{f: f, op: op}
	for _, arg := range args {
		v.args = append(v.args, f.operand(arg))
	}
	f.steps = append(f.steps, v)
	return v
}

func (s slice) load() *value {
	v := s.f.step(opLoad)
	v.name = s.name
	return v
}

func (s slice) store(v *value) { s.f.step(opStore, v).name = s.name }

// count returns first + i·stride for element i.
func (f *formula) count(first *value, stride uint32) *value {
	f.counter = f.step(opCount, first)
	f.counter.bits = stride
	return f.counter
}

func (f *formula) sum(v *value) { f.total(opAdd, v) }

// total joins all values of v, starting from zero.
func (f *formula) total(join op, v *value) { f.sums, f.join = true, join; f.step(opSum, v) }

func (v *value) mulAdd(m, a any) *value { return v.f.step(opMulAdd, v, m, a) }
func (v *value) add(x any) *value       { return v.f.step(opAdd, v, x) }
func (v *value) sub(x any) *value       { return v.f.step(opSub, v, x) }
func (v *value) from(x any) *value      { return v.f.step(opSub, x, v) }
func (v *value) mul(x any) *value       { return v.f.step(opMul, v, x) }
func (v *value) into(x any) *value      { return v.f.step(opDiv, x, v) }
func (v *value) sqrt() *value           { return v.f.step(opSqrt, v) }
func (v *value) min(x any) *value       { return v.f.step(opMin, v, x) }
func (v *value) max(x any) *value       { return v.f.step(opMax, v, x) }
func (v *value) below(x any) *value     { return v.f.step(opLess, v, x) }
func (v *value) positive() *value       { return v.f.step(opLess, 0, v) }
func (v *value) and(x any) *value       { return v.f.step(opAnd, v, x) }
func (v *value) unless(x any) *value    { return v.f.step(opAndNot, v, x) }
func (v *value) or(x any) *value        { return v.f.step(opOr, v, x) }
func (v *value) xor(x any) *value       { return v.f.step(opXor, v, x) }
func (v *value) addInt(x any) *value    { return v.f.step(opAddInt, v, x) }
func (v *value) mulInt(x any) *value    { return v.f.step(opMulInt, v, x) }
func (v *value) toFloat() *value        { return v.f.step(opToFloat, v) }
func (v *value) abs() *value            { return v.and(uint32(0x7fffffff)) }

func (v *value) clamp(lo, hi any) *value {
	return v.f.step(opMinNumber, v.f.step(opMaxNumber, v, lo), hi)
}

func (v *value) shift(op op, by uint32) *value {
	shifted := v.f.step(op, v)
	shifted.bits = by
	return shifted
}

func (v *value) left(by uint32) *value  { return v.shift(opShiftLeft, by) }
func (v *value) right(by uint32) *value { return v.shift(opShiftRight, by) }

// polynomial takes its coefficients from the constant term up.
func (v *value) polynomial(coefficients ...float64) *value {
	sum := v.f.operand(coefficients[len(coefficients)-1])
	for i := len(coefficients) - 2; i >= 0; i-- {
		sum = sum.mulAdd(v, coefficients[i])
	}
	return sum
}

func (f *formula) signature() string {
	result := ""
	if f.sums {
		result = " float32"
	}
	return fmt.Sprintf("(%s)%s", strings.Join(f.params, ", "), result)
}

// name turns the field "activate[Sigmoid]" into "activateSigmoid".
func (f *formula) name() string { return strings.NewReplacer("[", "", "]", "").Replace(f.field) }

// assignSlots gives each step a register and returns how many are needed. A
// step takes over the register of an argument that is not used again.
func (f *formula) assignSlots() (slots int) {
	lastUse := map[*value]*value{}
	for _, step := range f.steps {
		for _, arg := range step.args {
			lastUse[arg] = step
		}
	}
	var free []int
	for _, step := range f.steps {
		for _, arg := range step.args {
			if arg.op != opUniform && lastUse[arg] == step {
				free = append(free, arg.slot)
				delete(lastUse, arg)
			}
		}
		if step.op == opStore || step.op == opSum {
			continue
		}
		if len(free) == 0 {
			free, slots = append(free, slots), slots+1
		}
		step.slot, free = free[len(free)-1], free[:len(free)-1]
	}
	return slots
}

// plan is how a formula's loop uses the vector registers.
type plan struct {
	slots, unroll     int
	scratch, counter  int
	sums              [2]int
	firstFreeRegister int // from here on they hold uniforms
}

// plan interleaves up to four vectors, which hides the latency of long chains
// of steps. It prefers fewer to pushing uniforms out of the registers.
func (f *formula) plan(registers, fewest int) plan {
	p := plan{slots: f.assignSlots()}
	extra := 1
	if f.counter != nil {
		extra++
	}
	if f.sums {
		extra += len(p.sums)
	}
	p.unroll = min(4, max(fewest, (registers-extra-len(f.uniforms))/p.slots))
	if p.unroll*p.slots+extra > registers {
		panic(f.field + " needs too many registers")
	}
	p.scratch = p.slots * p.unroll
	p.counter = p.scratch + 1
	p.firstFreeRegister = p.scratch + extra
	p.sums = [2]int{p.firstFreeRegister - 1, p.firstFreeRegister - 2}
	return p
}

// register returns the register of v in the nth of the interleaved vectors.
func (p plan) register(v *value, nth int) int { return nth*p.slots + v.slot }
