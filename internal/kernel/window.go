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
	// byHalf pairs the first half of the stops with the second.
	byHalf
)
