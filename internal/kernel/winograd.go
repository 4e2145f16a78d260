package kernel

import "math"

// A 3 × 3 convolution takes half the multiplications by Winograd's minimal
// filtering, F(4, 3), as in Lavin and Gray (2016), applied down the image alone.
// Six mixtures of six input lines are each convolved with one mixture of the
// weights' three lines, and four mixtures of the results are four output lines.
// Mixing whole lines is a matrix product, and three neighbours in a line are
// adjacent in memory, so nothing is unfolded.
const bandLines, mixtures, taps = 4, 6, 3

// The points 0, ±√½, ±√2 and ∞ round less than the usual 0, ±1, ±2 and ∞.
const near, far = math.Sqrt2 / 2, math.Sqrt2

var (
	inputMix = View([]float32{
		1, 0, -2.5, 0, 1, 0,
		0, -2 * near, -2, near, 1, 0,
		0, 2 * near, -2, -near, 1, 0,
		0, -far / 2, -0.5, far, 1, 0,
		0, far / 2, -0.5, -far, 1, 0,
		0, 1, 0, -2.5, 0, 1,
	}, mixtures, bandLines+taps-1)
	weightMix = View([]float32{
		1, 0, 0,
		-2. / 3, -2. / 3 * near, -1. / 3,
		-2. / 3, 2. / 3 * near, -1. / 3,
		1. / 6, far / 6, 1. / 3,
		1. / 6, -far / 6, 1. / 3,
		0, 0, 1,
	}, mixtures, taps)
	outputMix = View([]float32{
		1, 1, 1, 1, 1, 0,
		0, near, -near, far, -far, 0,
		0, 0.5, 0.5, 2, 2, 0,
		0, near / 2, -near / 2, 2 * far, -2 * far, 1,
	}, bandLines, mixtures)
)

// suitsWinograd reports whether mixing saves more than it costs.
func (j *convolution) suitsWinograd() bool {
	const fewestChannels = 8
	plain := func(a axis) bool { return a == axis{a.length, a.length, taps, 1, 1} }
	return plain(j.y) && plain(j.x) && j.step == j.filters && min(j.channels, j.filters) >= fewestChannels &&
		4*mixtures*j.imageBands()*j.pitch() <= 3*taps*j.y.length*j.x.length
}

// A band is up to bandLines lines of one image. Bands are counted through all images.
func (j *convolution) imageBands() int { return CeilDiv(j.y.length, bandLines) }
func (j *convolution) bands() int      { return j.lines / j.y.length * j.imageBands() }

// band returns a band's first line within its image and counted through all images, and how many it has.
func (j *convolution) band(index int) (top, first, lines int) {
	top = index % j.imageBands() * bandLines
	return top, index/j.imageBands()*j.y.length + top, min(bandLines, j.y.length-top)
}

// pitch is the number of pixels from one band's mixture to the next: one of zeros lies between them.
func (j *convolution) pitch() int { return j.x.length + 1 }

// planes returns a row for each mixture.
func planes(room *[]float32, length int) Matrix {
	stride := oddLines(length + lineFloats)
	return Matrix{Resize(room, mixtures*stride), mixtures, length, stride, 1}
}

// mixInputs returns the mixtures of the bands from lo up to hi, with a pixel of zeros before each and three after the last.
func (u *convolverWorker) mixInputs(j *convolution, lo, hi int) Matrix {
	length, pitch := j.x.length*j.channels, j.pitch()*j.channels
	mixed := planes(&u.padded, (hi-lo)*pitch+taps*j.channels)
	for index := lo; index < hi; index++ {
		top, first, _ := j.band(index)
		from, to, at := max(top-1, 0)-top, min(top+bandLines+1, j.y.length)-top, (index-lo)*pitch+j.channels
		clearColumns(mixed, at-j.channels, at)
		u.mix(mixed.ColRange(at, at+length), inputMix.ColRange(from+1, to+1), View(j.images[(first+from)*length:], to-from, length), zero)
	}
	clearColumns(mixed, (hi-lo)*pitch, mixed.Cols)
	return mixed
}

func clearColumns(m Matrix, lo, hi int) {
	for i := range m.Rows {
		clear(m.Row(i)[lo:hi])
	}
}

// correlateBands is correlateLines for Winograd's method.
func (u *convolverWorker) correlateBands(j *convolution, lo, hi int) {
	stops, words := (hi-lo)*j.pitch()-1, j.words()
	inputs, products := u.mixInputs(j, lo, hi), planes(&u.patches, stops*j.filters)
	for i := range mixtures {
		pixels := inputs.Row(i)
		if j.pairing == byChannel {
			pixels = u.pairHalves(pixels, j.channels)
		}
		u.tile = tile{
			c: products.Row(i), cRow: j.filters, start: zero, a: pixels, aRow: words, aCol: 1,
			b: j.panels.Row(i), bRow: active.panelWidth, bPanel: active.panelWidth * taps * words,
			m: stops, n: j.filters, k: taps * words,
		}
		j.multiply(&u.tile)
	}
	for index := lo; index < hi; index++ {
		_, first, lines := j.band(index)
		at := (index - lo) * j.pitch() * j.filters
		u.mix(View(j.outputs[first*j.line:], lines, j.line), outputMix.RowRange(0, lines), products.ColRange(at, at+j.line), j.start)
	}
}

// bandGradient sets dWeights, without the biases, to the gradient from count bands.
func (u *convolverWorker) bandGradient(j *convolution, dWeights []float32, first, count int) {
	sums, blocks := planes(&u.sums, taps*j.channels*j.filters), CeilDiv(count*j.pitch(), 2*blockStops)
	for block := range min(blocks, count) {
		lo, bands := share(count, 1, block, min(blocks, count))
		inputs, stops := u.mixInputs(j, first+lo, first+lo+bands), bands*j.pitch()
		dProducts := planes(&u.patches, (stops+1)*j.filters)
		for band := range bands {
			_, line, lines := j.band(first + lo + band)
			at := band * j.pitch() * j.filters
			u.mix(dProducts.ColRange(at, at+j.line), outputMix.RowRange(0, lines).T(), View(j.outputs[line*j.line:], lines, j.line), zero)
			clearColumns(dProducts, at+j.line, at+j.line+2*j.filters)
		}
		for i := range mixtures {
			left, right, terms := inputs.Row(i), dProducts.Row(i), stops
			if j.pairing == byHalf {
				terms = CeilDiv(stops, 2)
				left = pairSlices(&u.paired, (terms+taps-1)*j.channels, left, left[terms*j.channels:])
				right = pairSlices(&u.right, terms*j.filters, right, right[terms*j.filters:])
			}
			u.tile = tile{
				c: sums.Row(i), cRow: j.filters, start: zero, a: left, aRow: 1, aCol: j.channels,
				b: right, bRow: j.filters, bPanel: active.panelWidth, m: taps * j.channels, n: j.filters, k: terms,
			}
			if block > 0 {
				u.tile.resume()
			}
			j.multiply(&u.tile)
		}
	}
	u.mix(View(dWeights, taps, sums.Cols), weightMix.T(), sums, zero)
}
