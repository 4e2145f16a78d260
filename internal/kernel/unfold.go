package kernel

// correlateLines computes the lines of stops from lo up to hi, which are counted through all images.
func (u *convolverWorker) correlateLines(j *convolution, lo, hi int) {
	patches, together := u.unfold(j, lo, hi), 1
	if j.line == j.x.stops*j.step && j.interval == j.y.stops*j.line {
		together = hi - lo
	}
	for at := lo; at < hi; at += together {
		u.tile = tile{
			c: j.outputs[at/j.y.stops*j.interval+at%j.y.stops*j.line:], cRow: j.step,
			a: patches.Data[(at-lo)*j.x.stops*patches.RowStride:], aRow: patches.RowStride, aCol: 1,
			b: j.panels.Data, bRow: active.panelWidth, bPanel: active.panelWidth * patches.Cols,
			m: together * j.x.stops, n: j.filters, k: patches.Cols,
		}
		u.tile.begin(j.start)
		j.multiply(&u.tile)
	}
}

// lineGradient sets dWeights, without the biases, to the gradient from count lines of stops.
func (u *convolverWorker) lineGradient(j *convolution, dWeights []float32, first, count int) {
	lines := max(1, blockStops/j.x.stops)
	for lo := first; lo < first+count; lo += lines {
		hi := min(lo+lines, first+count)
		patches, right := u.unfold(j, lo, hi), j.outputs[lo*j.line:hi*j.line]
		if j.pairing == byHalf {
			right = pairSlices(&u.right, len(right), right, j.outputs[(j.units+lo)*j.line:])
		}
		u.tile = tile{
			c: dWeights, cRow: j.filters, start: zero,
			a: patches.Data, aRow: 1, aCol: patches.RowStride, b: right, bRow: j.filters, bPanel: active.panelWidth,
			m: patches.Cols, n: j.filters, k: patches.Rows,
		}
		if lo > first {
			u.tile.resume()
		}
		j.multiply(&u.tile)
	}
}

// unfold returns a row of words for each stop in the lines from lo up to hi.
func (u *convolverWorker) unfold(j *convolution, lo, hi int) Matrix {
	words, stops := j.words(), (hi-lo)*j.x.stops
	if single := func(a axis) bool { return a == axis{a.length, a.length, 1, 1, 0} }; single(j.x) && single(j.y) {
		return View(u.pixels(j, lo*j.x.length*j.channels, stops*j.channels), stops, words)
	}
	run := j.x.size * words
	// The spare cache line takes what copyRows writes beyond a row.
	stride := oddLines(j.y.size*run + lineFloats)
	patches := Matrix{Resize(&u.patches, stops*stride), stops, j.y.size * run, stride, 1}
	for at := lo; at < hi; {
		first := at % j.y.stops
		lines := min(j.y.stops-first, hi-at)
		band := u.pad(j, at/j.y.stops, first, lines)
		for y := range lines {
			dst := patches.Data[(at-lo+y)*j.x.stops*stride:]
			for k := range j.y.size {
				copyWide(dst[k*run:], band.Row(y*j.y.stride+k), j.x.stops, run, stride, j.x.stride*words)
			}
		}
		at += lines
	}
	return patches
}

// pixels returns count values of the images from start on, as the job pairs them.
func (u *convolverWorker) pixels(j *convolution, start, count int) []float32 {
	src := j.images[start:][:count]
	switch j.pairing {
	case byChannel:
		return u.pairHalves(src, j.channels)
	case byHalf:
		return pairSlices(&u.paired, count, src, j.images[start+len(j.images)/2:])
	}
	return src
}

// pad returns the lines of one image that some lines of stops see, with zeros around them.
func (u *convolverWorker) pad(j *convolution, image, first, lines int) Matrix {
	top, height := first*j.y.stride-j.y.margin, (lines-1)*j.y.stride+j.y.size
	from, to, length := max(top, 0), min(top+height, j.y.length), j.x.length*j.channels
	src, words := u.pixels(j, image*j.imageSize()+from*length, (to-from)*length), j.words()
	left, right := j.x.margin*words, (j.x.margin+j.x.length)*words
	width := max(right, ((j.x.stops-1)*j.x.stride+j.x.size)*words)
	band := View(Resize(&u.padded, height*width+active.lanes), height, width)
	clear(u.padded[:(from-top)*width+left])
	for y := from; y < to; y++ {
		dst := u.padded[(y-top)*width:]
		copy(dst[left:right], src[(y-from)*(right-left):])
		clear(dst[right:min(width+left, len(dst))])
	}
	clear(band.Data[(to-top)*width:])
	return band
}

// copyWide is copyRows for rows of any length. The odd end goes first, so that
// what is written beyond it is overwritten where rows adjoin.
func copyWide(dst, src []float32, rows, cols, dstStride, srcStride int) {
	_, _ = dst[(rows-1)*dstStride+CeilDiv(cols, active.lanes)*active.lanes-1], src[(rows-1)*srcStride+cols-1]
	for j := (cols - 1) / sparseWidth * sparseWidth; j >= 0; j -= sparseWidth {
		active.copyRows(dst[j:], src[j:], rows, min(sparseWidth, cols-j), dstStride, srcStride)
	}
}
