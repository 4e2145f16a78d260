package kernel

// A Convolver computes convolutions and their gradients on an Engine's threads
// and in its precision. It takes a few lines at a time, which stay in the cache,
// and multiplies them with the product kernels: as patches, or by Winograd's method.
//
// Weights are a row-major matrix with a row for each of a Window's values, and
// then one of biases. Outputs are images with a pixel for each stop.
type Convolver struct {
	engine  *Engine
	workers []convolverWorker
	job     convolution

	filters                   Filters
	flipped, biases, partials []float32
	// The tasks are bound once, because binding allocates.
	packTask, correlateTask, gradientTask func(worker, part int)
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
	start, weights []float32
	panels         Matrix // a row for each matrix of weights
	lines          int    // of stops, in all images

	// The work is cut into parts of whole units, which are lines or else Winograd's bands.
	winograd                bool
	units, unitStops, parts int
}

// A convolverWorker is one thread's memory.
type convolverWorker struct {
	paired, padded, patches, right, sums []float32
	tile                                 tile
}

// blockStops is about how many stops are multiplied at once.
const blockStops = 128

// NewConvolver returns one that takes turns with the engine's products.
func NewConvolver(e *Engine) *Convolver {
	c := &Convolver{engine: e, workers: make([]convolverWorker, len(e.scratch))}
	c.packTask, c.correlateTask, c.gradientTask = c.packMatrix, c.correlatePart, c.gradientPart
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

// Filters holds a convolution's weights as the kernels read them. The zero value holds none.
type Filters struct{ panels []float32 }

// Forward sets outputs to each patch of images times the weights, plus the biases.
// kept, if not nil, keeps the weights for later calls, in which they must be the same.
func (c *Convolver) Forward(w Window, outputs, images, weights []float32, kept *Filters) {
	c.job = plan(w, images, outputs, weights)
	c.job.start = weights[w.Values()*c.job.filters:]
	c.correlate(weights[:w.Values()*c.job.filters], kept)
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
			c.correlate(flipped, nil)
		}
	}
}

func (c *Convolver) correlate(weights []float32, kept *Filters) {
	const fewestPaired = 16 // channels; fewer gain less than it costs to round them
	j := &c.job
	if c.engine.bfloat16 && j.channels%2 == 0 && j.channels >= fewestPaired {
		j.pairing = byChannel
	}
	j.chooseMethod()
	if j.winograd && len(j.start) > 1 { // The biases start whole lines.
		for at := 0; at < j.line; at += j.filters {
			copy(Resize(&c.biases, j.line)[at:], j.start)
		}
		j.start = c.biases
	}
	matrices, terms, threads := 1, j.y.size*j.x.size*j.words(), len(c.workers)
	if j.winograd {
		matrices, terms = mixtures, taps*j.words()
	}
	if kept == nil {
		kept = &c.filters
		kept.panels = kept.panels[:0]
	}
	length, packed := CeilDiv(j.filters, active.panelWidth)*active.panelWidth*terms, len(kept.panels) > 0
	if j.weights, j.panels = weights, Reshape(&kept.panels, matrices, length); !packed {
		c.engine.pool.Run(matrices, c.packTask)
	}
	j.parts = min(threads*CeilDiv(j.units*j.unitStops, threads*blockStops), j.units)
	c.engine.pool.Run(j.parts, c.correlateTask)
}

// chooseMethod follows from the window alone, so that an image's result does not depend on the others.
func (j *convolution) chooseMethod() {
	if j.units, j.unitStops, j.winograd = j.lines, j.x.stops, j.suitsWinograd(); j.winograd {
		j.units, j.unitStops = j.bands(), j.pitch()
	}
}

// packMatrix lays out the weights, or one of Winograd's mixtures of them.
func (c *Convolver) packMatrix(worker, i int) {
	j, u, width := &c.job, &c.workers[worker], active.panelWidth
	weights := j.weights
	if length := len(weights) / taps; j.winograd {
		u.mix(View(Resize(&u.sums, length), 1, length), weightMix.RowRange(i, i+1), View(weights, taps, length), zero)
		weights = u.sums
	}
	if j.pairing == byChannel {
		weights = u.pairHalves(weights, j.channels*j.filters)
	}
	right := View(weights, len(weights)/j.filters, j.filters)
	for col := 0; col < j.filters; col += width {
		pack(j.panels.Row(i)[col*right.Rows:], width, right.ColRange(col, min(col+width, j.filters)))
	}
}

// words is the number of words in which a pixel is multiplied.
func (j *convolution) words() int {
	if j.pairing == byChannel {
		return j.channels / 2
	}
	return j.channels
}

func (j *convolution) multiply(t *tile) {
	if j.pairing == unpaired {
		active.panel(t)
	} else {
		active.panelBF16(t)
	}
}

func (c *Convolver) correlatePart(worker, part int) {
	j, u := &c.job, &c.workers[worker]
	if lo, count := share(j.units, 1, part, j.parts); j.winograd {
		u.correlateBands(j, lo, lo+count)
	} else {
		u.correlateLines(j, lo, lo+count)
	}
}

// WeightGradient sets dWeights to the gradient that follows from dOutputs, or adds it.
func (c *Convolver) WeightGradient(w Window, dWeights, images, dOutputs []float32, accumulate bool) {
	// The parts follow from the shape alone, and are added in order, so that threads change no bit.
	const partStops, mostParts = 512, 16
	c.job = plan(w, images, dOutputs, dWeights)
	j := &c.job
	j.chooseMethod()
	if count := j.lines / j.y.stops; c.engine.bfloat16 && j.winograd {
		j.pairing = byHalf
	} else if c.engine.bfloat16 && count > 1 {
		if in, out := (count-1)*j.imageSize(), (count-1)*j.interval; count%2 == 1 {
			c.WeightGradient(w, dWeights, images[:in], dOutputs[:out], accumulate)
			c.WeightGradient(w, dWeights, images[in:], dOutputs[out:], true)
			return
		}
		j.pairing, j.units = byHalf, j.lines/2
	}
	j.parts = min(2*CeilDiv(j.units*j.unitStops, 2*partStops), mostParts, j.units)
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
	j, u := &c.job, &c.workers[worker]
	partial := View(c.partials, j.parts, len(c.partials)/j.parts).Row(part)
	if first, count := share(j.units, 1, part, j.parts); j.winograd {
		u.bandGradient(j, partial, first, count)
	} else {
		u.lineGradient(j, partial, first, count)
	}
	first, stops := share(j.lines*j.x.stops, 1, part, j.parts)
	u.mix(View(partial[len(partial)-j.filters:], 1, j.filters), Ones(stops), View(j.outputs[first*j.filters:], stops, j.filters), zero)
}

// mix sets dst to start + mixing·lines. start is as in [tile.begin].
func (u *convolverWorker) mix(dst, mixing, lines Matrix, start []float32) {
	u.tile = tile{
		c: dst.Data, cRow: dst.RowStride, a: mixing.Data, aRow: mixing.RowStride, aCol: mixing.ColStride,
		b: lines.Data, bRow: lines.RowStride, bPanel: active.panelWidth, m: dst.Rows, n: dst.Cols, k: lines.Rows,
	}
	u.tile.begin(start)
	active.panel(&u.tile)
}

// pairHalves cuts values into runs of a length, and returns each one's halves paired in bfloat16.
func (u *convolverWorker) pairHalves(values []float32, length int) []float32 {
	runs := len(values) / length
	pairColumns(View(Resize(&u.paired, len(values)/2), runs, length/2), View(values, runs, length))
	return u.paired
}
