package kernel

import "math"

var portable = family{
	name: "portable", lanes: portableLanes, window: 256, panelWidth: portableWidth,
	panel: panelGo, sparsePanel: sparsePanelGo, listNonZeros: listNonZerosGo, windows: windowsGo,
	copyRows: copyRowsGo, pairBF16: pairBF16Go, transpose: transposeGo, spin: spinGo,
	scaleBytes: scaleGo[uint8], scaleSingles: scaleGo[float32], scaleDoubles: scaleGo[float64], unscale: unscaleGo, restore: restoreGo,
	vectorKernels: portableVectors(),
}

// tile is the contract of the product kernels. For i < m and j < n, with m, n
// and k at least 1:
//
//	c[i·cRow + j] = start[i·startRow + j·startCol] + Σ a[i·aRow + p·aCol] · b(p, j)
//
// The columns of b come in panels of the family's panelWidth w:
//
//	b(p, j) = b[j/w·bPanel + p·bRow + j%w]
//
// The terms are added to the start value one by one, in the order of p < k. So
// a product has the same bits however it is cut into tiles. startCol is 0 or
// 1. No element but those named is read or written. A kernel may use the tile's
// own fields as its counters, but the garbage collector sees its pointers, so
// they must stay inside their slices.
//
// For panelBF16, each element of a and b holds two bfloat16 values, and a term
// is the sum of the low halves' product and the high halves'.
//
// For panelFixed the halves are 16-bit integers. Their sum is exact, and is multiplied
// by unit before it meets the start value. startCol is 0, and b is read in whole vectors.
type tile struct {
	c, start, a, b                                     []float32
	m, n, k                                            int
	cRow, startRow, startCol, aRow, aCol, bRow, bPanel int
}

const portableLanes, portableWidth = 4, 8

func panelGo(t *tile) {
	for j := 0; j < t.n; j += portableWidth {
		b, width := t.b[j/portableWidth*t.bPanel:], min(portableWidth, t.n-j)
		for i := range t.m {
			var sum [portableWidth]float32
			a := t.a[i*t.aRow:]
			for lane := range width {
				sum[lane] = t.start[i*t.startRow+(j+lane)*t.startCol]
			}
			if width == portableWidth {
				addEight(&sum, a, b, t.k, t.aCol, t.bRow)
			} else {
				for p := range t.k {
					for lane, x := range b[p*t.bRow:][:width] {
						sum[lane] += a[p*t.aCol] * x
					}
				}
			}
			copy(t.c[i*t.cRow+j:], sum[:width])
		}
	}
}

// addEight keeps eight sums in registers, which an array would not be.
func addEight(sum *[8]float32, a, b []float32, k, aStep, bStep int) {
	s0, s1, s2, s3, s4, s5, s6, s7 := sum[0], sum[1], sum[2], sum[3], sum[4], sum[5], sum[6], sum[7]
	for p := range k {
		x, row := a[p*aStep], (*[8]float32)(b[p*bStep:])
		s0 += x * row[0]
		s1 += x * row[1]
		s2 += x * row[2]
		s3 += x * row[3]
		s4 += x * row[4]
		s5 += x * row[5]
		s6 += x * row[6]
		s7 += x * row[7]
	}
	*sum = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
}

// sparsePanelGo is panelGo with row i of a given by entries[starts[i]:starts[i+1]].
// n is at most sparseWidth, and b is one panel of that width.
//
// For sparsePanelBF16, n may be twice that. The words of b hold the first sparseWidth
// columns in their low halves, and the others in their high halves.
func sparsePanelGo(t *tile, starts []int32, entries []entry) {
	for i := range t.m {
		c := t.c[i*t.cRow:][:t.n]
		for j := range c {
			c[j] = t.start[i*t.startRow+j*t.startCol]
		}
		for _, e := range entries[starts[i]:starts[i+1]] {
			for j, b := range t.b[int(e.column)*t.bRow:][:len(c)] {
				c[j] += e.value * b
			}
		}
	}
}

// windowsGo adds x times a Pruned's weights to sums, whose length is a whole number of bundles.
func windowsGo(sums, x []float32, steps, offsets []int32, picks []uint8, weights []float32) {
	const lanes = portableLanes
	for bundle, count := range steps {
		for slot := range int(count) * bundleVectors {
			window, group := x[offsets[slot]:], sums[(bundle*bundleVectors+slot%bundleVectors)*lanes:]
			for lane := range lanes {
				group[lane] += window[picks[slot*lanes+lane]] * weights[slot*lanes+lane]
			}
		}
		slots := count * bundleVectors
		offsets, picks, weights = offsets[slots:], picks[slots*lanes:], weights[slots*lanes:]
	}
}

// copyRowsGo copies a block. The SIMD versions take rows of at most sparseWidth,
// and may fill the last vector of each row of dst with zeros.
func copyRowsGo(dst, src []float32, rows, cols, dstStride, srcStride int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:])
	}
}

// transposeGo turns src, of rows × cols, into dst, of cols × rows. The SIMD
// versions need both to be at least transposeBlock.
func transposeGo(dst, src []float32, rows, cols, dstStride, srcStride int) {
	for i := range rows {
		for j, x := range src[i*srcStride:][:cols] {
			dst[j*dstStride+i] = x
		}
	}
}

// spinGo does independent multiply-adds as fast as it can.
func spinGo(rounds int) (flops int) {
	var sum, ones [8]float32
	addEight(&sum, ones[:], ones[:], rounds, 0, 0)
	return 2 * len(sum) * rounds
}

// pairBF16Go rounds two matrices to bfloat16, and stores each pair of values in the bits of one float.
func pairBF16Go(dst, low, high []float32, rows, cols, dstStride, srcStride int) {
	const half = 0x8000
	for i := range rows {
		for j := range cols {
			at := i*srcStride + j
			dst[i*dstStride+j] = math.Float32frombits((math.Float32bits(low[at])+half)>>16 | (math.Float32bits(high[at])+half)&0xffff0000)
		}
	}
}
