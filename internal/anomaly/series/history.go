package series

// A history holds the latest rows of a stream as running sums, so that a window of
// means costs the same whatever its length. Rows before the first count as zero.
type history struct {
	width, slots, count int
	// sums is a ring, whose latest row starts at newest. It grows as rows come.
	sums   []float64
	newest int
}

// newHistory returns a history that reaches back over so many rows.
func newHistory(width, rows int) *history {
	return &history{width: width, slots: rows + 1, sums: make([]float64, width)}
}

func (h *history) reset() { h.count, h.newest, h.sums = 0, 0, h.sums[:h.width]; clear(h.sums) }

func (h *history) push(row []float32) {
	if h.count++; h.count < h.slots {
		h.sums = append(h.sums, make([]float64, h.width)...)
	}
	before := h.sum(0)[:len(row)]
	if h.newest += h.width; h.newest == len(h.sums) {
		h.newest = 0
	}
	sum := h.sum(0)[:len(row)]
	for i, v := range row {
		sum[i] = before[i] + float64(v)
	}
}

// sum returns the sum of all but the latest rows.
func (h *history) sum(latest int) []float64 {
	at := h.newest - min(latest, h.count)*h.width
	if at < 0 {
		at += len(h.sums)
	}
	return h.sums[at:][:h.width]
}

// window fills dst, which holds whole rows, with means of span rows each, the newest first. It takes less from each.
func (h *history) window(dst []float32, span int, less []float32) {
	share, later := 1/float64(span), h.sum(0)
	for back := span; len(dst) > 0; back, dst = back+span, dst[h.width:] {
		earlier, means, less := h.sum(back)[:len(later)], dst[:len(later)], less[:len(later)]
		for i, sum := range later {
			means[i] = float32((sum-earlier[i])*share) - less[i]
		}
		later = earlier
	}
}
