package kernel

// Packed is a right factor that is laid out once for many products. The zero
// value is ready for use, and refilling one reuses its memory.
type Packed struct {
	rows, cols int
	slabs      []slab
	panels     []float32
}

// A slab is a range of a product's terms, and the panels that hold them.
type slab struct {
	first, terms int
	paired       bool // in bfloat16
	panels       []float32
}

// Pack fills dst from b, in the engine's precision.
func (e *Engine) Pack(dst *Packed, b Matrix) {
	const fewestPaired = 16 // fewer terms gain less than it costs to round the left factor
	width := active.panelWidth
	padded := CeilDiv(b.Cols, width) * width
	dst.rows, dst.cols, dst.slabs = b.Rows, b.Cols, dst.slabs[:0]
	room := Resize(&dst.panels, b.Rows*padded)
	bfloat16, depth := e.bfloat16 && b.Rows >= fewestPaired, evenly(b.Rows, blockDepth)
	if bfloat16 {
		depth = 2 * evenly(b.Rows/2, blockDepth)
	}
	for p := 0; p < b.Rows; {
		k, paired := nextSlab(b.Rows-p, depth, bfloat16)
		words := k
		if paired {
			words /= 2
		}
		for j := 0; j < b.Cols; j += width {
			e.scratch[0].packRight(room[j*words:][:width*words], b.RowRange(p, p+k).ColRange(j, min(j+width, b.Cols)), paired)
		}
		dst.slabs = append(dst.slabs, slab{p, k, paired, room[:padded*words]})
		room, p = room[padded*words:], p+k
	}
}
