package kernel

// Product describes C = A·B + Bias, or C += A·B. Any of the matrices may be
// transposed, and none may overlap C.
type Product struct {
	C, A, B Matrix
	// Bias, if not nil, is added to each row of C.
	Bias []float32
	// Accumulate adds to C and ignores Bias.
	Accumulate bool
	// SparseA, if not nil, lists A's non-zeros. It serves a row-major C.
	SparseA *Sparse
	// PrunedB, if not nil, stands for B. It serves a column-major C, or a single row.
	PrunedB *Pruned
	// PackedB, if not nil, stands for B. It serves a row-major C, on the caller's thread.
	PackedB *Packed
}

// oriented is a product whose result is row-major. A column-major one is
// computed as Cᵀ = Bᵀ·Aᵀ.
type oriented struct {
	tile
	bCol   int
	sparse *Sparse
	packed *Packed
}

var zero, one = []float32{0}, []float32{1}

// orient returns false if there is nothing to compute.
func (o *oriented) orient(p *Product) bool {
	c, a, b := &p.C, &p.A, &p.B
	if c.Rows == 0 || c.Cols == 0 {
		return false
	}
	if c.Rows != a.Rows || c.Cols != b.Cols || a.Cols != b.Rows || a.Cols == 0 ||
		!c.valid() || !a.valid() || !b.valid() || p.Bias != nil && len(p.Bias) != c.Cols {
		panic("kernel: matrices do not fit")
	}
	o.c, o.k, o.start = c.Data, a.Cols, p.Bias
	if c.ColStride == 1 {
		o.m, o.n, o.cRow, o.startRow, o.startCol = c.Rows, c.Cols, c.RowStride, 0, 1
		o.a, o.aRow, o.aCol, o.sparse = a.Data, a.RowStride, a.ColStride, p.SparseA
		o.b, o.bRow, o.bCol, o.packed = b.Data, b.RowStride, b.ColStride, p.PackedB
	} else {
		o.m, o.n, o.cRow, o.startRow, o.startCol = c.Cols, c.Rows, c.ColStride, 1, 0
		o.a, o.aRow, o.aCol, o.sparse = b.Data, b.ColStride, b.RowStride, nil
		o.b, o.bRow, o.bCol, o.packed = a.Data, a.ColStride, a.RowStride, nil
		if p.PrunedB != nil {
			o.sparse = &p.PrunedB.transposed
		}
	}
	o.bPanel = active.panelWidth
	if o.sparse != nil && (o.sparse.rows != o.m || o.sparse.cols != o.k) || o.packed != nil && (o.packed.rows != o.k || o.packed.cols != o.n) {
		panic("kernel: the sparse or packed matrix does not fit")
	}
	if p.Accumulate {
		o.resume()
	} else if p.Bias == nil {
		o.start, o.startRow, o.startCol = zero, 0, 0
	}
	return true
}

// resume makes the sums go on from what c holds.
func (t *tile) resume() { t.start, t.startRow, t.startCol = t.c, t.cRow, 1 }

// begin makes every row's sums start from start: a row, a single value, or nil for what c holds.
func (t *tile) begin(start []float32) {
	if t.start, t.startRow, t.startCol = start, 0, min(len(start)-1, 1); start == nil {
		t.resume()
	}
}

// skip moves the result's corner down by rows and right by cols.
func (t *tile) skip(rows, cols int) {
	t.c = t.c[rows*t.cRow+cols:]
	t.start = t.start[rows*t.startRow+cols*t.startCol:]
}

// part returns the product for rows i to i+m and columns j to j+n of the result.
func (o oriented) part(i, m, j, n int) oriented {
	o.skip(i, j)
	o.a, o.b, o.m, o.n = o.a[i*o.aRow:], o.b[j*o.bCol:], m, n
	return o
}

// right returns rows p to p+k and columns j to j+n of b.
func (o *oriented) right(p, k, j, n int) Matrix {
	return Matrix{o.b[p*o.bRow+j*o.bCol:], k, n, o.bRow, o.bCol}
}
