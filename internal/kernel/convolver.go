package kernel

import "math"

// A Convolver computes convolutions and their gradients on an Engine's threads
// and in its precision. It unfolds a few lines of patches at a time, which stay
// in the cache, and multiplies them with the product kernels.
//
// Weights are a row-major matrix with a row for each of a Window's values, and
// then one of biases. Outputs are images with a pixel for each stop.
type Convolver struct {
	engine  *Engine
	workers []unfolder
	job     convolution

	flipped, words, panels, partials []float32
	// The tasks are bound once, because binding allocates.
	correlateTask, gradientTask func(worker, part int)
}

// A convolution is the work under way.
type convolution struct {
	scan
	pairing
	images []float32
	// outputs has filters values at each stop, which lie step apart within a line.
	outputs                       []float32
	filters, step, line, interval int // The last two lie between lines and between images.
	// start is nil to add to outputs.
	start        []float32
	lines, parts int
}

// blockStops is about how many patches are unfolded at once.
const blockStops = 128

// NewConvolver returns one that takes turns with the engine's products.
func NewConvolver(e *Engine) *Convolver {
	c := &Convolver{engine: e, workers: make([]unfolder, len(e.scratch))}
	c.correlateTask, c.gradientTask = c.correlatePart, c.gradientPart
	return c
}

// plan checks the sizes, since the assembly does not, and returns the convolution from images to outputs.
func plan(w Window, images, outputs, weights []float32) convolution {
	j := convolution{scan: w.scan(), images: images, outputs: outputs, filters: len(weights) / (w.Values() + 1)}
	j.step, j.line, j.interval = j.filters, j.x.stops*j.filters, j.y.stops*j.x.stops*j.filters
	count := len(images) / j.imageSize()
	if len(weights) != (w.Values()+1)*j.filters || len(images) != count*j.imageSize() || len(outputs) != count*j.interval {
		panic("kernel: the images or weights do not fit the window")
	}
	j.lines = count * j.y.stops
	return j
}

// Forward sets outputs to each patch of images times the weights, plus the biases.
func (c *Convolver) Forward(w Window, outputs, images, weights []float32) {
	c.job = plan(w, images, outputs, weights)
	c.job.start = weights[w.Values()*c.job.filters:]
	c.correlate(weights[:w.Values()*c.job.filters])
}

// InputGradient sets dImages to the gradient that follows from dOutputs, or adds
// it. Pixels a stride apart share one convolution with a part of the flipped weights.
func (c *Convolver) InputGradient(w Window, dImages, dOutputs, weights []float32, accumulate bool) {
	forward := plan(w, dImages, dOutputs, weights)
	tap := w.Channels * forward.filters
	for down := range min(w.Stride, w.Height) {
		for across := range min(w.Stride, w.Width) {
			y, top := forward.y.reversed(down)
			x, left := forward.x.reversed(across)
			flipped := Resize(&c.flipped, y.size*x.size*tap)
			for i := range y.size * x.size {
				place := (top-i/x.size*w.Stride)*w.Size + left - i%x.size*w.Stride
				Copy(View(flipped[i*tap:], forward.filters, w.Channels), View(weights[place*tap:], w.Channels, forward.filters).T())
			}
			c.job = convolution{
				scan: scan{y, x, forward.filters}, images: dOutputs, outputs: dImages[(down*w.Width+across)*w.Channels:], filters: w.Channels,
				step: w.Stride * w.Channels, line: w.Stride * w.Width * w.Channels, interval: forward.imageSize(), lines: forward.lines / forward.y.stops * y.stops,
			}
			if !accumulate {
				c.job.start = zero
			}
			c.correlate(flipped)
		}
	}
}

func (c *Convolver) correlate(weights []float32) {
	const fewestPaired = 16 // channels; fewer gain less than it costs to round them
	j, width := &c.job, active.panelWidth
	if tap := j.channels * j.filters; c.engine.bfloat16 && j.channels%2 == 0 && j.channels >= fewestPaired {
		words := Resize(&c.words, len(weights)/2)
		for at := 0; at < len(weights); at += tap {
			active.pairBF16(words[at/2:][:tap/2], weights[at:], weights[at+tap/2:])
		}
		j.pairing, weights = byChannel, words
	}
	right := View(weights, len(weights)/j.filters, j.filters)
	panels := Resize(&c.panels, CeilDiv(j.filters, width)*width*right.Rows)
	for col := 0; col < j.filters; col += width {
		pack(panels[col*right.Rows:], width, right.ColRange(col, min(col+width, j.filters)))
	}
	j.parts = CeilDiv(j.lines, j.blockLines())
	c.engine.pool.Run(j.parts, c.correlateTask)
}

func (j *convolution) blockLines() int { return max(1, blockStops/j.x.stops) }

func (j *convolution) multiply(t *tile) {
	if j.pairing == unpaired {
		active.panel(t)
	} else {
		active.panelBF16(t)
	}
}

func (c *Convolver) correlatePart(worker, part int) {
	j, u := &c.job, &c.workers[worker]
	lo, count := share(j.lines, 1, part, j.parts)
	patches, together := u.unfold(&j.scan, j.images, j.pairing, lo, lo+count), 1
	if j.line == j.x.stops*j.step && j.interval == j.y.stops*j.line {
		together = count
	}
	for at := lo; at < lo+count; at += together {
		u.tile = tile{
			c: j.outputs[at/j.y.stops*j.interval+at%j.y.stops*j.line:], cRow: j.step, start: j.start, startCol: min(len(j.start)-1, 1),
			a: patches.Data[(at-lo)*j.x.stops*patches.RowStride:], aRow: patches.RowStride, aCol: 1,
			b: c.panels, bRow: active.panelWidth, bPanel: active.panelWidth * patches.Cols,
			m: together * j.x.stops, n: j.filters, k: patches.Cols,
		}
		if j.start == nil {
			u.tile.resume()
		}
		j.multiply(&u.tile)
	}
}

// WeightGradient sets dWeights to the gradient that follows from dOutputs, or adds it.
func (c *Convolver) WeightGradient(w Window, dWeights, images, dOutputs []float32, accumulate bool) {
	// The parts follow from the shape alone, and are added in order, so that threads change no bit.
	const partStops, mostParts = 512, 16
	c.job = plan(w, images, dOutputs, dWeights)
	j := &c.job
	if count := j.lines / j.y.stops; c.engine.bfloat16 && count > 1 {
		if in, out := (count-1)*j.imageSize(), (count-1)*j.interval; count%2 == 1 {
			c.WeightGradient(w, dWeights, images[:in], dOutputs[:out], accumulate)
			c.WeightGradient(w, dWeights, images[in:], dOutputs[out:], true)
			return
		}
		j.pairing, j.lines = byImage, j.lines/2
	}
	j.parts = min(2*CeilDiv(j.lines*j.x.stops, 2*partStops), mostParts, j.lines)
	partials := View(Resize(&c.partials, j.parts*len(dWeights)), j.parts, len(dWeights))
	c.engine.pool.Run(j.parts, c.gradientTask)
	for i := range j.parts {
		if i == 0 && !accumulate {
			copy(dWeights, partials.Row(0))
		} else {
			Axpy(dWeights, 1, partials.Row(i))
		}
	}
}

func (c *Convolver) gradientPart(worker, part int) {
	const twoOnes = 0x3F803F80 // in bfloat16
	j, u := &c.job, &c.workers[worker]
	first, count := share(j.lines, 1, part, j.parts)
	for lo := first; lo < first+count; lo += j.blockLines() {
		hi := min(lo+j.blockLines(), first+count)
		patches, right, one := u.unfold(&j.scan, j.images, j.pairing, lo, hi), j.outputs[lo*j.line:hi*j.line], float32(1)
		if j.pairing == byImage {
			active.pairBF16(Resize(&u.right, len(right)), right, j.outputs[(j.lines+lo)*j.line:])
			right, one = u.right, math.Float32frombits(twoOnes)
		}
		for i := range patches.Rows { // The biases are the weights of one more input.
			patches.Data[i*patches.RowStride+patches.Cols] = one
		}
		u.tile = tile{
			c: c.partials[part*(len(c.partials)/j.parts):], cRow: j.filters, start: zero,
			a: patches.Data, aRow: 1, aCol: patches.RowStride, b: right, bRow: j.filters, bPanel: active.panelWidth,
			m: patches.Cols + 1, n: j.filters, k: patches.Rows,
		}
		if lo > first {
			u.tile.resume()
		}
		j.multiply(&u.tile)
	}
}
