package rows

// A History holds the latest rows of a stream as running sums, so that a window of
// means costs the same whatever its length. Rows before the first count as zero.
type History struct {
	width, slots, count int
	// sums is a ring: slot i % slots has the sum of the first i rows. It grows as rows come.
	sums []float64
}

// NewHistory returns a history that reaches back over so many rows.
func NewHistory(width, rows int) *History {
	return &History{width: width, slots: rows + 1, sums: make([]float64, width)}
}

// Len returns the number of rows since the last Reset.
func (h *History) Len() int { return h.count }

// Reset forgets all rows.
func (h *History) Reset() { h.count, h.sums = 0, h.sums[:h.width]; clear(h.sums) }

// Push adds a row.
func (h *History) Push(row []float32) {
	if h.count++; h.count < h.slots {
		h.sums = append(h.sums, make([]float64, h.width)...)
	}
	sum, before := h.sum(0)[:len(row)], h.sum(1)[:len(row)]
	for i, v := range row {
		sum[i] = before[i] + float64(v)
	}
}

// sum returns the sum of all but the latest rows.
func (h *History) sum(latest int) []float64 {
	return h.sums[max(0, h.count-latest)%h.slots*h.width:][:h.width]
}

// Window fills dst, which holds whole rows, with means of span rows each, the newest first.
func (h *History) Window(dst []float32, span int) {
	share, later := 1/float64(span), h.sum(0)
	for back := span; len(dst) > 0; back, dst = back+span, dst[h.width:] {
		earlier, means := h.sum(back)[:len(later)], dst[:len(later)]
		for i, sum := range later {
			means[i] = float32((sum - earlier[i]) * share)
		}
		later = earlier
	}
}
