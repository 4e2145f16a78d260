package kernel

import "math"

// EmulateBFloat16 gives the portable family a bfloat16 kernel, so that the
// packing around it is tested on every CPU.
func EmulateBFloat16() (restore func()) {
	low := func(x float32) float32 { return math.Float32frombits(math.Float32bits(x) << 16) }
	high := func(x float32) float32 { return math.Float32frombits(math.Float32bits(x) & 0xffff0000) }
	portable.panelBF16 = func(t *tile) {
		for i := range t.m {
			for j := range t.n {
				sum := t.start[i*t.startRow+j*t.startCol]
				for p := range t.k {
					a, b := t.a[i*t.aRow+p*t.aCol], t.b[j/portableWidth*t.bPanel+p*t.bRow+j%portableWidth]
					sum += low(a)*low(b) + high(a)*high(b)
				}
				t.c[i*t.cRow+j] = sum
			}
		}
	}
	return func() { portable.panelBF16 = nil }
}
