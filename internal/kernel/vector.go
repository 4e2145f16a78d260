package kernel

// In these functions dst may be the same slice as any input.

// Axpy adds a·x to y.
func Axpy(y []float32, a float32, x []float32) { Combine(y, a, x, 1, y) }

// Combine sets dst to a·x + b·y.
func Combine(dst []float32, a float32, x []float32, b float32, y []float32) {
	sameLength(dst, x, y)
	active.combine(dst, x, y, a, b)
}

// AddWeighted adds weights[i] times row i to dst, for each i in turn. The rows are as
// long as dst, do not overlap it, and start stride apart.
func AddWeighted(dst, weights, rows []float32, stride int) {
	n, i := len(dst), 0
	for ; i+4 <= len(weights); i += 4 {
		w, four := weights[i:i+4], rows[i*stride:]
		active.addWeighted(dst, four[:n], four[stride:][:n], four[2*stride:][:n], four[3*stride:][:n], w[0], w[1], w[2], w[3])
	}
	for ; i < len(weights); i++ {
		active.combine(dst, rows[i*stride:][:n], dst, weights[i], 1)
	}
}

// MulAdd sets dst to base + a·x·y.
func MulAdd(dst, base []float32, a float32, x, y []float32) {
	sameLength(dst, base, x, y)
	active.mulAdd(dst, base, x, y, a)
}

// Mul sets dst to a·x·y.
func Mul(dst []float32, a float32, x, y []float32) {
	sameLength(dst, x, y)
	active.mul(dst, x, y, a)
}

// Div sets dst to x/y.
func Div(dst, x, y []float32) {
	sameLength(dst, x, y)
	active.div(dst, x, y)
}

// AddMoments adds a·x to first and a·x² to second.
func AddMoments(first, second []float32, a float32, x []float32) {
	sameLength(first, second, x)
	active.moments(first, second, x, a)
}

// Clamp limits x to [lo, hi]. NaN becomes lo.
func Clamp(x []float32, lo, hi float32) { active.clamp(x, lo, hi) }

// Bound sets dst to x, each value clamped between its own limits.
func Bound(dst, x, lows, highs []float32) {
	sameLength(dst, x, lows, highs)
	active.bound(dst, x, lows, highs)
}

// Exp sets dst to e^(a·x), with the exponent limited to ±80.
func Exp(dst []float32, a float32, x []float32) {
	sameLength(dst, x)
	active.exp(dst, x, a)
}

// Log replaces each x by ln(x + shift). The sum must be finite and well above zero.
func Log(x []float32, shift float32) { active.log(x, shift) }

// Largest returns the greatest magnitude in x, which must hold no NaN.
func Largest(x []float32) float32 { return active.largest(x) }

// Dot returns the sum of x·y.
func Dot(x, y []float32) (sum float64) {
	sameLength(x, y)
	for i := 0; i < len(x); i += SumBlock {
		sum += float64(active.dot(x[i:min(i+SumBlock, len(x))], y[i:]))
	}
	return sum
}
