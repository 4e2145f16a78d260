package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 generates the AVX2 or the AVX-512 family. It numbers vector registers
// itself, because avo would silently use AVX-512's for a seventeenth value.
type x86 struct {
	*build.Context
	family
	maskTable operand.Mem
	tile      reg.Register // points to the product kernels' argument
	labels    int
}

func generateX86(f family) (family, []byte, error) {
	x := &x86{Context: build.NewContext(), family: f}
	x.ConstraintExpr("!purego")
	if !x.wide() {
		x.maskTable = x.table("laneMasks", 2*x.lanes, func(i int) uint32 { return -uint32(1 - i/x.lanes) })
	}
	x.panel("panel", panelSignature, x.floatTile(x.VFMADD231PS))
	if x.wide() {
		x.panel("panelBF16", panelSignature, x.floatTile(x.dotProductBF16))
		x.pairBF16()
		x.sparsePanelBF16()
	}
	x.panel("panelFixed", fixedSignature, x.fixedTile)
	x.sparsePanel()
	x.windows()
	x.copyRows()
	x.transpose()
	x.units()
	for _, raw := range x.rawTypes() {
		x.survey(raw)
	}
	x.spin()
	constants := newConstants(x)
	x.parseDecimals(constants)
	if x.wide() {
		x.listNonZeros(constants)
	}
	for _, f := range formulas() {
		x.vectorLoop(f, constants)
	}
	constants.emit()
	file, err := x.Result()
	if err != nil {
		return f, nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return f, nil, err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: generator}).Print(file)
	return x.family, text, err
}

func (x *x86) wide() bool { return x.lanes == 16 }

// function starts a kernel.
func (x *x86) function(field, name, signature string) {
	x.Function(x.declare(field, name, signature))
	x.SignatureExpr("func" + strings.NewReplacer("*tile", "*byte", "[]entry", "[]byte", "[]decimalShape", "[]byte").Replace(signature))
	x.labels = 0
}

func (x *x86) finish() {
	x.VZEROUPPER()
	x.RET()
}

func (x *x86) table(name string, length int, word func(i int) uint32) operand.Mem {
	table := x.StaticGlobal(name)
	x.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := range length {
		x.AppendDatum(operand.U32(word(i)))
	}
	return table
}

func (x *x86) vector(i int) reg.Register { return vectorOfSize(i, 4*x.lanes) }

func vectorOfSize(i, bytes int) reg.Register {
	spec := map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[bytes]
	return reg.Vector.Lookup(reg.Index(i), spec)
}

func (x *x86) newLabel(purpose string) operand.LabelRef {
	x.labels++
	return operand.LabelRef(fmt.Sprint(purpose, x.labels))
}

func (x *x86) place(label operand.LabelRef) { x.Label(string(label)) }

// hotLoop places a label where the processor fetches best.
func (x *x86) hotLoop() operand.LabelRef {
	x.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.U8(32)}})
	label := x.newLabel("loop")
	x.place(label)
	return label
}

func (x *x86) pointer(slice string) reg.Register { return x.Load(x.Param(slice).Base(), x.GP64()) }
func (x *x86) integer(name string) reg.Register  { return x.Load(x.Param(name), x.GP64()) }

// scalar goes by address, since vet takes a broadcast for a vector-sized read of the parameter.
func (x *x86) scalar(name string) operand.Mem {
	basic, _ := x.Param(name).Resolve()
	address := x.GP64()
	x.LEAQ(basic.Addr, address)
	return operand.Mem{Base: address}
}

func (x *x86) copyOf(r reg.Register) reg.Register {
	c := x.GP64()
	x.MOVQ(r, c)
	return c
}

// inBytes turns a count of floats into one of bytes.
func (x *x86) inBytes(floats reg.Register) reg.Register {
	x.SHLQ(operand.U8(2), floats)
	return floats
}

// setMask selects the first count lanes, in K1 or in AVX2's vector register mask.
func (x *x86) setMask(count, mask reg.Register) {
	if x.wide() {
		bits := x.GP64()
		x.MOVQ(operand.I32(-1), bits)
		x.BZHIQ(count, bits, bits)
		x.KMOVW(bits.As32(), reg.K1)
		return
	}
	table, back := x.GP64(), x.copyOf(count)
	x.LEAQ(x.maskTable.Offset(4*x.lanes), table)
	x.NEGQ(back)
	x.VMOVUPS(operand.Mem{Base: table, Index: back, Scale: 4}, mask)
}

// loadVector loads under the mask unless that is nil. Other lanes become zero.
func (x *x86) loadVector(from operand.Mem, to, mask reg.Register) {
	switch {
	case mask == nil:
		x.VMOVUPS(from, to)
	case x.wide():
		x.VMOVUPS_Z(from, reg.K1, to)
	default:
		x.VMASKMOVPS(from, mask, to)
	}
}

func (x *x86) storeVector(from reg.Register, to operand.Mem, mask reg.Register) {
	switch {
	case mask == nil:
		x.VMOVUPS(from, to)
	case x.wide():
		x.VMOVUPS(from, reg.K1, to)
	default:
		x.VMASKMOVPS(from, mask, to)
	}
}

// dotProductBF16 encodes VDPBF16PS (EVEX.512.F3.0F38.W0 52 /r), which Go's assembler lacks.
func (x *x86) dotProductBF16(ops ...operand.Op) {
	var n [3]uint64
	for i, op := range ops {
		n[i] = uint64(op.(reg.Physical).PhysicalIndex())
	}
	rm, source, dst := n[0], n[1], n[2]
	inverted := func(register uint64, bit, to int) uint64 { return (^register >> bit & 1) << to }
	p0 := inverted(dst, 3, 7) | inverted(rm, 4, 6) | inverted(rm, 3, 5) | inverted(dst, 4, 4) | 0b010
	p1 := ^source&15<<3 | 0b110
	p2 := 0b10<<5 | inverted(source, 4, 3)
	modRM := 0b11<<6 | dst&7<<3 | rm&7
	text := fmt.Sprintf("LONG $0x%08x; WORD $0x%04x // VDPBF16PS Z%d, Z%d, Z%d", 0x62|p0<<8|p1<<16|p2<<24, 0x52|modRM<<8, rm, source, dst)
	x.Instruction(&ir.Instruction{Opcode: text})
}

// spin keeps every multiply-add unit busy.
func (x *x86) spin() {
	const chains = 12
	x.function("spin", "spin", spinSignature)
	rounds, flops := x.integer("rounds"), x.GP64()
	x.IMUL3Q(operand.U32(2*chains*x.lanes), rounds, flops)
	x.Store(flops, x.ReturnIndex(0))
	x.VZEROALL()
	loop := x.hotLoop()
	for i := range chains {
		x.VFMADD231PS(x.vector(chains), x.vector(chains+1), x.vector(i))
	}
	x.DECQ(rounds)
	x.JNZ(loop)
	x.finish()
}
