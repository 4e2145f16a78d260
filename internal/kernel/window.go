package kernel

// A Window moves over images whose pixels lie row by row, each with its channels
// together. It stops at every Stride-th pixel, and sees zeros beyond the edges.
type Window struct {
	Height, Width, Channels int
	// Size is the window's side, and at least Stride.
	Size, Stride int
}

// Stops returns the number of places where the window stops, down and across.
func (w Window) Stops() (down, across int) {
	return CeilDiv(w.Height, w.Stride), CeilDiv(w.Width, w.Stride)
}

// Margin is how far the first stop reaches beyond the top and the left edge.
func (w Window) Margin() int { return (w.Size - w.Stride) / 2 }

// Values returns the number of values that the window sees at once.
func (w Window) Values() int { return w.Size * w.Size * w.Channels }

// Patch sets dst to what the window sees at one stop, counted through all images.
func (w Window) Patch(dst, images []float32, stop int) {
	down, across := w.Stops()
	image, top, left := stop/(down*across), stop/across%down*w.Stride-w.Margin(), stop%across*w.Stride-w.Margin()
	clear(dst)
	for y := max(top, 0); y < min(top+w.Size, w.Height); y++ {
		line := images[(image*w.Height+y)*w.Width*w.Channels:]
		copy(dst[((y-top)*w.Size+max(-left, 0))*w.Channels:], line[max(left, 0)*w.Channels:min(left+w.Size, w.Width)*w.Channels])
	}
}

// An axis is a window's course in one direction.
type axis struct{ length, stops, size, stride, margin int }

// A scan is a Window that need not be square.
type scan struct {
	y, x     axis
	channels int
}

func (w Window) scan() scan {
	down, across := w.Stops()
	return scan{axis{w.Height, down, w.Size, w.Stride, w.Margin()}, axis{w.Width, across, w.Size, w.Stride, w.Margin()}, w.Channels}
}

// reversed returns the course over the stops that reaches every stride-th pixel
// from phase on, and the place in the window that its first term belongs to.
// Each further term belongs to the place one stride earlier.
func (a axis) reversed(phase int) (back axis, place int) {
	rest := (phase + a.margin) % a.stride
	size := CeilDiv(a.size-rest, a.stride)
	return axis{a.stops, CeilDiv(a.length-phase, a.stride), size, 1, size - 1 - (phase+a.margin)/a.stride}, rest + (size-1)*a.stride
}

func (s *scan) imageSize() int { return s.y.length * s.x.length * s.channels }

// A pairing says which two bfloat16 values share a word. They must be terms of one sum.
type pairing uint8

const (
	unpaired pairing = iota
	// byChannel pairs the first half of a pixel's channels with the second.
	byChannel
	// byImage pairs the first half of the images with the second.
	byImage
)

// unfolder is one worker's room for patches.
type unfolder struct {
	paired, padded, patches, right []float32
	tile                           tile
}

// unfold returns a row of words for each stop in the lines of stops from lo up to
// hi, which are counted through all images. Each row has room for one more word.
func (u *unfolder) unfold(s *scan, images []float32, how pairing, lo, hi int) Matrix {
	const line = 16
	words := s.channels
	if how == byChannel {
		words /= 2
	}
	run := s.x.size * words
	// The spare cache line takes what copyRows writes beyond a row, and an odd number spreads the rows over the cache.
	stride := ((CeilDiv(s.y.size*run, line) + 1) | 1) * line
	patches := Matrix{Resize(&u.patches, (hi-lo)*s.x.stops*stride), (hi - lo) * s.x.stops, s.y.size * run, stride, 1}
	for at := lo; at < hi; {
		first := at % s.y.stops
		lines := min(s.y.stops-first, hi-at)
		band := u.pad(s, images, how, words, at/s.y.stops, first, lines)
		for y := range lines {
			dst := patches.Data[(at-lo+y)*s.x.stops*stride:]
			for k := range s.y.size {
				copyWide(dst[k*run:], band.Row(y*s.y.stride+k), s.x.stops, run, stride, s.x.stride*words)
			}
		}
		at += lines
	}
	return patches
}

// pad returns the lines of one image that some lines of stops see, with zeros around them.
func (u *unfolder) pad(s *scan, images []float32, how pairing, words, image, first, lines int) Matrix {
	top, height := first*s.y.stride-s.y.margin, (lines-1)*s.y.stride+s.y.size
	from, to, length := max(top, 0), min(top+height, s.y.length), s.x.length*s.channels
	start := image*s.imageSize() + from*length
	src := images[start:][:(to-from)*length]
	switch how {
	case byChannel: // The words in the second half of each pixel are of no use, but one call is quicker than many.
		active.pairBF16(Resize(&u.paired, len(src)-words), src, src[words:])
		src = u.paired
	case byImage:
		active.pairBF16(Resize(&u.paired, len(src)), src, images[start+len(images)/2:])
		src = u.paired
	}
	if s.x.size*s.y.size == 1 && s.x.margin+s.y.margin == 0 && how != byChannel {
		return View(src, height, length)
	}
	left, right := s.x.margin*words, (s.x.margin+s.x.length)*words
	width := max(right, ((s.x.stops-1)*s.x.stride+s.x.size)*words)
	band := View(Resize(&u.padded, height*width+active.lanes), height, width)
	clear(u.padded[:(from-top)*width+left])
	for y := from; y < to; y++ {
		dst := u.padded[(y-top)*width:]
		if how == byChannel {
			copyWide(dst[left:], src[(y-from)*length:], s.x.length, words, words, s.channels)
		} else {
			copy(dst[left:right], src[(y-from)*length:])
		}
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
