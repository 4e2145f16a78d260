package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// strip is a run of columns: some vectors, the last of them partial if mask is not nil.
type strip struct {
	vectors int
	mask    reg.Register
}

func (s strip) maskOf(vector int) reg.Register {
	if vector == s.vectors-1 {
		return s.mask
	}
	return nil
}

// forEachStrip emits body once for every strip of up to most vectors, and picks
// the one that covers columns.
func (x *x86) forEachStrip(columns reg.Register, most int, body func(strip)) {
	mask := x.maskLastVector(x.copyOf(columns))
	for vectors := most; vectors > 0; vectors-- {
		for _, s := range []strip{{vectors, nil}, {vectors, mask}} {
			narrower, fewest := x.newLabel("narrower"), vectors*x.lanes
			if s.mask != nil {
				fewest -= x.lanes - 1
			}
			x.CMPQ(columns, operand.U32(fewest))
			x.JLT(narrower)
			body(s)
			x.finish()
			x.place(narrower)
		}
	}
	x.finish()
}

// maskLastVector selects the columns beyond the whole vectors. It overwrites their number.
func (x *x86) maskLastVector(columns reg.Register) (mask reg.Register) {
	mask = x.vector(x.registers - 1)
	x.ANDQ(operand.U8(x.lanes-1), columns)
	x.setMask(columns, mask)
	return mask
}

func (x *x86) at(base reg.Register, vector int) operand.Mem {
	return operand.Mem{Base: base, Disp: 4 * x.lanes * vector}
}

// field returns the address of a tile's integer, or of its slice's pointer.
func (x *x86) field(name string) operand.Mem {
	return operand.Mem{Base: x.tile, Disp: tileOffset(name)}
}

func (x *x86) fromTile(name string) reg.Register {
	r := x.GP64()
	x.MOVQ(x.field(name), r)
	return r
}

// sums holds a tile's sums in the lowest registers, and walks down c and start.
type sums struct {
	x        *x86
	c, start reg.Register
	strip
}

func (s sums) at(row, vector int) reg.Register { return s.x.vector(row*s.vectors + vector) }

func (s sums) load(rows int) {
	x := s.x
	stride, byRow, done := x.inBytes(x.fromTile("startRow")), x.newLabel("oneValueARow"), x.newLabel("started")
	x.CMPQ(x.fromTile("startCol"), operand.U8(0))
	x.JEQ(byRow)
	for row := range rows {
		for v := range s.vectors {
			x.loadVector(x.at(s.start, v), s.at(row, v), s.maskOf(v))
		}
		x.ADDQ(stride, s.start)
	}
	s.prefetch(rows, stride)
	x.JMP(done)
	x.place(byRow)
	for row := range rows {
		for v := range s.vectors {
			x.VBROADCASTSS(x.at(s.start, 0), s.at(row, v))
		}
		x.ADDQ(stride, s.start)
	}
	x.place(done)
}

// prefetch asks for the next tile's start values, on which all its sums will wait.
func (s sums) prefetch(rows int, stride reg.Register) {
	x, bytes := s.x, 4*s.x.lanes*s.vectors
	next := x.copyOf(s.start)
	for range rows {
		for offset := 0; offset < bytes+63; offset += 64 {
			x.PREFETCHT0(operand.Mem{Base: next, Disp: min(offset, bytes-1)})
		}
		x.ADDQ(stride, next)
	}
}

func (s sums) store(rows int) {
	x := s.x
	stride := x.inBytes(x.fromTile("cRow"))
	for row := range rows {
		for v := range s.vectors {
			x.storeVector(s.at(row, v), x.at(s.c, v), s.maskOf(v))
		}
		x.ADDQ(stride, s.c)
	}
}

// panel emits the dense product kernel. It goes down the rows in tiles of up to
// tileRows, whose sums stay in registers.
func (x *x86) panel(name, signature string, compute tileBody) {
	x.function(name, name, signature)
	x.tile = x.integer("t")
	nextPanel := x.newLabel("nextPanel")
	x.place(nextPanel)
	x.forEachStrip(x.fromTile("n"), x.panelVectors, func(columns strip) {
		s := sums{x, x.fromTile("c"), x.fromTile("start"), columns}
		a, left := x.fromTile("a"), x.fromTile("m")
		next, done := x.newLabel("nextTile"), x.newLabel("done")
		var tiles [tileRows + 1]operand.LabelRef
		for rows := 1; rows <= tileRows; rows++ {
			tiles[rows] = x.newLabel("tile")
		}
		x.place(next)
		for _, choice := range tileChoices {
			x.CMPQ(left, operand.U8(choice.atLeast))
			x.JGE(tiles[choice.rows])
		}
		x.JMP(done)
		for rows := tileRows; rows > 0; rows-- {
			x.place(tiles[rows])
			compute(s, a, rows)
			s.store(rows)
			x.SUBQ(operand.U8(rows), left)
			x.JMP(next)
		}
		x.place(done)
		if columns.vectors == x.panelVectors && columns.mask == nil {
			x.advancePanel(nextPanel)
		}
	})
}

// A tileBody computes the sums of some rows, and moves start and a past them.
type tileBody func(s sums, a reg.Register, rows int)

func (x *x86) floatTile(multiplyAdd func(...operand.Op)) tileBody {
	return func(s sums, a reg.Register, rows int) {
		s.load(rows)
		x.multiplyTile(s, a, rows, multiplyAdd)
	}
}

// advancePanel moves the tile one panel to the right and jumps to next, if
// columns are left. Otherwise its pointers would leave their slices.
func (x *x86) advancePanel(next operand.LabelRef) {
	width, last := x.panelVectors*x.lanes, x.newLabel("lastPanel")
	x.SUBQ(operand.U32(width), x.field("n"))
	x.JEQ(last)
	start := x.fromTile("startCol")
	x.IMUL3Q(operand.U32(4*width), start, start)
	x.ADDQ(start, x.field("start"))
	x.ADDQ(x.inBytes(x.fromTile("bPanel")), x.field("b"))
	x.ADDQ(operand.U32(4*width), x.field("c"))
	x.JMP(next)
	x.place(last)
}

// multiplyTile adds all terms to a tile's sums, and moves a to the next tile.
func (x *x86) multiplyTile(s sums, a reg.Register, rows int, multiplyAdd func(...operand.Op)) {
	one, three, five := x.inBytes(x.fromTile("aRow")), x.GP64(), x.GP64()
	x.LEAQ(operand.Mem{Base: one, Index: one, Scale: 2}, three)
	x.LEAQ(operand.Mem{Base: one, Index: one, Scale: 4}, five)
	rowOf := func(base reg.Register, row int) operand.Mem {
		index, scale := []reg.Register{nil, one, one, three, one, five, three}, []uint8{0, 1, 2, 1, 4, 1, 2}
		return operand.Mem{Base: base, Index: index[row], Scale: scale[row]}
	}
	column, b, terms := x.copyOf(a), x.fromTile("b"), x.fromTile("k")
	aStep, bStep := x.inBytes(x.fromTile("aCol")), x.inBytes(x.fromTile("bRow"))
	firstFree := tileRows * x.panelVectors
	factor := x.vector(firstFree + x.panelVectors)
	loop := x.hotLoop()
	for v := range s.vectors {
		x.loadVector(x.at(b, v), x.vector(firstFree+v), s.maskOf(v))
	}
	for row := range rows {
		x.VBROADCASTSS(rowOf(column, row), factor)
		for v := range s.vectors {
			multiplyAdd(x.vector(firstFree+v), factor, s.at(row, v))
		}
	}
	x.ADDQ(aStep, column)
	x.ADDQ(bStep, b)
	x.DECQ(terms)
	x.JNZ(loop)
	x.LEAQ(rowOf(a, rows), a)
}
