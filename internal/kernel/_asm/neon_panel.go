package main

import "fmt"

// The product kernels' scalar registers.
const (
	rTile, rC, rStart, rA, rB, rLeft, rStride, rTerms, rBStep, rAStep = "R0", "R1", "R2", "R3", "R4", "R5", "R6", "R7", "R8", "R9"

	firstRowRegister = 10 // the offsets of a tile's rows in a
)

// neonStrip is a run of columns. NEON has no masks, so the columns beyond the
// last whole vector each get a strip of their own, in one lane.
type neonStrip struct {
	*neon
	columns int
}

func (s neonStrip) vectors() int            { return max(1, s.columns/s.lanes) }
func (s neonStrip) sum(row, vector int) int { return row*s.vectors() + vector }

func (s neonStrip) transfer() string {
	if s.columns == 1 {
		return "FMOVS"
	}
	return "FMOVQ"
}

func (s neonStrip) load(base string, vector, register int) {
	s.emit("%s %d(%s), F%d", s.transfer(), 16*vector, base, register)
}

func (n *neon) field(name string) string { return fmt.Sprintf("%d(%s)", tileOffset(name), rTile) }

func (n *neon) fromTile(name, register string) { n.emit("MOVD %s, %s", n.field(name), register) }

func (n *neon) bytesFromTile(name, register string) {
	n.emit("MOVD %s, %[2]s; LSL $2, %[2]s", n.field(name), register)
}

// forEachStrip emits body for strips of the given widths, and covers the tile's
// columns with them, widest first.
func (n *neon) forEachStrip(widths []int, body func(neonStrip)) {
	n.argument("t", rTile)
	for i, columns := range widths {
		again, narrower := n.loop(), n.newLabel("narrower")
		n.fromTile("n", rLeft)
		n.emit("SUBS $%d, %s; BLT %s", columns, rLeft, narrower)
		n.emit("MOVD %s, %s", rLeft, n.field("n"))
		n.fromTile("c", rC)
		n.fromTile("start", rStart)
		n.fromTile("m", rLeft)
		body(neonStrip{n, columns})
		n.fromTile("n", rLeft)
		n.emit("CBZ %s, %s", rLeft, narrower) // or the pointers would leave their slices
		n.emit("MOVD $%d, %s", 4*columns, rStride)
		n.advance("c", rStride)
		n.fromTile("startCol", rTerms)
		n.emit("MUL %s, %s", rStride, rTerms)
		n.advance("start", rTerms)
		if i == 0 {
			n.bytesFromTile("bPanel", rStride)
		}
		n.advance("b", rStride)
		n.emit("B %s", again)
		n.place(narrower)
	}
	n.emit("RET")
}

func (n *neon) advance(name, bytes string) {
	n.emit("MOVD %[1]s, %[2]s; ADD %[3]s, %[2]s; MOVD %[2]s, %[1]s", n.field(name), rB, bytes)
}

func (s neonStrip) loadSums(rows int) {
	byRow, done := s.newLabel("oneValueARow"), s.newLabel("started")
	eachSum := func(start func(vector, sum int)) {
		for row := range rows {
			for v := range s.vectors() {
				start(v, s.sum(row, v))
			}
			s.emit("ADD %s, %s", rStride, rStart)
		}
	}
	s.bytesFromTile("startRow", rStride)
	s.fromTile("startCol", rTerms)
	s.emit("CBZ %s, %s", rTerms, byRow)
	eachSum(func(vector, sum int) { s.load(rStart, vector, sum) })
	s.emit("B %s", done)
	s.place(byRow)
	eachSum(func(_, sum int) { s.emit("VLD1R (%s), [V%d.S4]", rStart, sum) })
	s.place(done)
}

func (s neonStrip) storeSums(rows int) {
	s.bytesFromTile("cRow", rStride)
	for row := range rows {
		for v := range s.vectors() {
			s.emit("%s F%d, %d(%s)", s.transfer(), s.sum(row, v), 16*v, rC)
		}
		s.emit("ADD %s, %s", rStride, rC)
	}
}

// panel emits the dense product kernel, with the same tiles as x86's.
func (n *neon) panel() {
	n.function("panel", "panel", panelSignature)
	n.forEachStrip([]int{16, 12, 8, 4, 1}, func(s neonStrip) {
		n.fromTile("a", rA)
		n.bytesFromTile("aCol", rAStep)
		n.bytesFromTile("bRow", rBStep)
		n.bytesFromTile("aRow", rStride)
		n.emit("MOVD ZR, R%d", firstRowRegister)
		for row := range tileRows {
			n.emit("ADD %s, R%d, R%d", rStride, firstRowRegister+row, firstRowRegister+row+1)
		}
		next, done := n.loop(), n.newLabel("done")
		tile := func(rows int) string { return fmt.Sprint(next, "tile", rows) }
		for _, choice := range tileChoices {
			n.emit("CMP $%d, %s; BGE %s", choice.atLeast, rLeft, tile(choice.rows))
		}
		n.emit("B %s", done)
		for rows := tileRows; rows > 0; rows-- {
			n.place(tile(rows))
			s.loadSums(rows)
			s.multiplyTile(rows)
			s.storeSums(rows)
			n.emit("ADD R%d, %s; SUB $%d, %s; B %s", firstRowRegister+rows, rA, rows, rLeft, next)
		}
		n.place(done)
	})
}

func (s neonStrip) multiplyTile(rows int) {
	const column = rStride
	firstFree := tileRows * s.panelVectors
	s.emit("MOVD %s, %s", rA, column)
	s.fromTile("b", rB)
	s.fromTile("k", rTerms)
	loop := s.loop()
	for v := range s.vectors() {
		s.load(rB, v, firstFree+v)
	}
	for row := range rows {
		factor := firstFree + s.panelVectors + row%4
		s.emit("FMOVS (%s)(R%d), F%d", column, firstRowRegister+row, factor)
		for v := range s.vectors() {
			s.vector(neonMultiplyAddLane, s.sum(row, v), firstFree+v, factor)
		}
	}
	s.emit("ADD %s, %s; ADD %s, %s", rAStep, column, rBStep, rB)
	s.countDown(rTerms, loop)
}

// sparsePanel emits the kernel for a sparse left factor, one row at a time.
func (n *neon) sparsePanel() {
	const starts, entries, entry, end, row, factor = "R10", "R11", "R12", "R13", "R14", 31
	n.function("sparsePanel", "sparsePanel", sparseSignature)
	n.forEachStrip([]int{sparseWidth, 32, 16, 8, 4, 1}, func(s neonStrip) {
		n.argument("starts", starts)
		n.argument("entries", entries)
		n.fromTile("b", rB)
		n.bytesFromTile("bRow", rBStep)
		next, summed := n.loop(), n.newLabel("summed")
		s.loadSums(1)
		n.emit("MOVW.P 4(%[1]s), %[2]s; MOVW (%[1]s), %[3]s", starts, entry, end)
		n.emit("SUBS %s, %s; BEQ %s", entry, end, summed)
		n.emit("ADD %[1]s<<3, %[2]s, %[1]s", entry, entries)
		loop := n.loop()
		n.emit("FMOVS 4(%[1]s), F%[2]d; MOVWU.P 8(%[1]s), %[3]s", entry, factor, row)
		n.emit("MADD %[1]s, %[2]s, %[3]s, %[3]s", rBStep, rB, row)
		for v := range s.vectors() {
			s.load(row, v, 16+v%8)
			n.vector(neonMultiplyAddLane, s.sum(0, v), 16+v%8, factor)
		}
		n.countDown(end, loop)
		n.place(summed)
		s.storeSums(1)
		n.countDown(rLeft, next)
	})
}
