package kernel

// Block sizes in floats. A panel of b, blockDepth deep, stays near the
// registers while a block of a, blockRows high, streams from the second cache.
const (
	blockDepth = 400
	blockRows  = 48
	blockCols  = 512
	// A transposed a that is read in place takes a cache line for each term.
	transposedDepth = blockDepth / 2
)

// scratch is one worker's room for packed factors.
type scratch struct {
	a, b, transposed, rim []float32
	// The kernels' arguments live here, because on the stack they would escape.
	part oriented
	tile tile
}

// multiply computes a product block by block.
func (s *scratch) multiply(whole *oriented, bfloat16 bool) {
	for j := 0; j < whole.n; j += blockCols {
		o := whole.part(0, whole.m, j, min(blockCols, whole.n-j))
		depth := evenly(o.k, blockDepth)
		if bfloat16 {
			depth = 2 * evenly(o.k/2, blockDepth)
		} else if o.aCol != 1 && transposedDepth*o.aCol <= SmallMatrix {
			depth = evenly(o.k, transposedDepth)
		}
		for p := 0; p < o.k; {
			k, paired := nextSlab(o.k-p, depth, bfloat16)
			s.multiplySlab(&o, p, k, paired)
			o.resume()
			p += k
		}
	}
}

// multiplyPacked computes a product whose right factor is o.packed.
func (s *scratch) multiplyPacked(o *oriented) {
	for _, b := range o.packed.slabs {
		s.multiplyPanels(o, b, o.n, !b.paired && o.aCol == 1)
		o.resume()
	}
}

// nextSlab returns how many of the terms that are left go together, and whether in bfloat16.
func nextSlab(left, depth int, bfloat16 bool) (terms int, paired bool) {
	if terms = min(depth, left); bfloat16 && terms > 1 {
		return terms &^ 1, true // an odd last term gets a float32 slab of its own
	}
	return terms, false
}

// evenly returns the size of equal blocks, of at most limit, that cover total.
func evenly(total, limit int) int { return CeilDiv(total, CeilDiv(total, limit)) }

// multiplySlab adds terms p to p+k of the product.
func (s *scratch) multiplySlab(o *oriented, p, k int, paired bool) {
	width, depth, n := active.panelWidth, k, o.n
	inPlace := !paired && (o.aCol == 1 || k*o.aCol <= SmallMatrix)
	if paired {
		depth /= 2
	} else if rim := n % width; inPlace && o.aCol != 1 && o.aRow == 1 && rim > 0 && rim <= widestRim {
		n -= rim
		s.multiplyRim(o, p, k, n)
	}
	packed := Resize(&s.b, CeilDiv(n, width)*width*depth)
	for j := 0; j < n; j += width {
		s.packRight(packed[j*depth:][:width*depth], o.right(p, k, j, min(width, n-j)), paired)
	}
	s.multiplyPanels(o, slab{p, k, paired, packed}, n, inPlace)
}

// multiplyPanels adds a slab's terms to the first n columns of the product.
func (s *scratch) multiplyPanels(o *oriented, b slab, n int, inPlace bool) {
	width, panel, depth := active.panelWidth, active.panel, b.terms
	if b.paired {
		panel, depth = active.panelBF16, b.terms/2
	}
	rows := CeilDiv(evenly(o.m, blockRows), tileRows) * tileRows
	for i := 0; i < o.m && n > 0; i += rows {
		a := Matrix{o.a[i*o.aRow+b.first*o.aCol:], min(rows, o.m-i), b.terms, o.aRow, o.aCol}
		if !inPlace {
			a = s.packLeft(a, b.paired)
		}
		t := &s.tile
		*t = o.tile
		t.skip(i, 0)
		t.m, t.n, t.k, t.a, t.aRow, t.aCol = a.Rows, n, depth, a.Data, a.RowStride, a.ColStride
		t.b, t.bRow, t.bPanel = b.panels, width, width*depth
		panel(t)
	}
}

// widestRim is the most columns beyond the last panel that are quicker as rows.
const widestRim = 4

// multiplyRim is multiplySlab for the columns from first on, which would leave most
// lanes of a vector idle. It computes their transpose, with vectors along a transposed a.
func (s *scratch) multiplyRim(o *oriented, p, k, first int) {
	sums := Reshape(&s.rim, o.n-first, o.m)
	for j := range sums.Rows {
		for i := range o.m {
			sums.Data[j*o.m+i] = o.start[i*o.startRow+(first+j)*o.startCol]
		}
	}
	s.tile = tile{
		c: sums.Data, a: o.b[p*o.bRow+first*o.bCol:], b: o.a[p*o.aCol:], m: sums.Rows, n: o.m, k: k,
		cRow: o.m, aRow: o.bCol, aCol: o.bRow, bRow: o.aCol, bPanel: active.panelWidth,
	}
	s.tile.resume()
	active.panel(&s.tile)
	Copy(Matrix{o.c[first:], o.m, sums.Rows, o.cRow, 1}, sums.T())
}

// tileRows is the height of the SIMD kernels' tiles.
const tileRows = 6

// packRight copies b into a panel. In bfloat16, term p shares its words with
// term p + k/2 rather than with its neighbour, so that packing needs no shuffles.
func (s *scratch) packRight(panel []float32, b Matrix, paired bool) {
	width := active.panelWidth
	switch words := (Matrix{panel, b.Rows / 2, b.Cols, width, 1}); {
	case !paired:
		pack(panel, width, b)
	case b.RowStride != 1:
		pairColumns(words.T(), b.T())
	default:
		transposed := View(Resize(&s.transposed, len(panel)), words.Cols, words.Rows)
		pairColumns(transposed, b.T())
		Copy(words, transposed.T())
	}
}

// pack copies b into rows of width floats, a whole number of vectors.
func pack(panel []float32, width int, b Matrix) {
	if b.ColStride == 1 {
		active.copyRows(panel[:b.Rows*width], b.Data, b.Rows, b.Cols, width, b.RowStride)
	} else {
		Copy(Matrix{panel, b.Rows, b.Cols, width, 1}, b)
	}
}

// packLeft returns a compact copy of a, which is row-major in float32.
func (s *scratch) packLeft(a Matrix, paired bool) Matrix {
	rows, cols := a.Rows, a.Cols
	if paired {
		cols /= 2
	}
	packed := Matrix{Resize(&s.a, oddLines(rows)*oddLines(cols)), rows, cols, oddLines(cols), 1}
	if !paired {
		Copy(packed, a)
		return packed
	}
	if a.ColStride != 1 {
		packed.RowStride, packed.ColStride = 1, oddLines(rows)
	}
	pairColumns(packed, a)
	return packed
}

// lineFloats fill a cache line.
const lineFloats = 16

// oddLines returns a stride for rows of a length. An odd number of cache lines spreads them over the cache's sets.
func oddLines(length int) int { return (CeilDiv(length, lineFloats) | 1) * lineFloats }

// multiplySparse computes a product whose left factor is o.sparse from firstRow on.
// In bfloat16 it rounds b, and so takes two panels with the loads of one.
func (s *scratch) multiplySparse(whole *oriented, firstRow int, bfloat16 bool) {
	list, t, width, panel := whole.sparse, &s.tile, sparseWidth, active.sparsePanel
	if bfloat16 {
		width, panel = 2*sparseWidth, active.sparsePanelBF16
	}
	for j := 0; j < whole.n; j += width {
		o := whole.part(0, whole.m, j, min(width, whole.n-j))
		for block, p := 0, 0; p < o.k; block, p = block+1, p+list.depth {
			right := o.right(p, min(list.depth, o.k-p), 0, o.n)
			*t = o.tile
			if t.b = right.Data; bfloat16 {
				t.b, t.bRow = s.pairPanels(right), sparseWidth
			} else if o.bCol != 1 || o.m >= fewRows && o.bRow > sparseWidth {
				t.b, t.bRow = Resize(&s.b, right.Rows*sparseWidth), sparseWidth
				pack(t.b, sparseWidth, right)
			}
			panel(t, list.starts[block*list.rows+firstRow:], list.entries)
			o.resume()
		}
	}
}

// pairPanels returns the row-major b as sparsePanelBF16 takes it.
func (s *scratch) pairPanels(b Matrix) []float32 {
	words, paired := Resize(&s.b, b.Rows*sparseWidth), max(b.Cols-sparseWidth, 0)
	if paired > 0 {
		active.pairBF16(words, b.Data, b.Data[sparseWidth:], b.Rows, paired, sparseWidth, b.RowStride)
	}
	if alone := b.Data[paired:]; paired < sparseWidth { // Their high halves are never used.
		active.pairBF16(words[paired:], alone, alone, b.Rows, min(b.Cols, sparseWidth)-paired, sparseWidth, b.RowStride)
	}
	return words
}
