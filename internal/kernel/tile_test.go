package kernel

import (
	"testing"
	"unsafe"
)

// A pointer just past its slice makes the garbage collector stop the program.
func TestKernelsKeepTheTilesPointersInsideTheirSlices(t *testing.T) {
	for _, f := range families {
		kernels := map[string]func(*tile){
			"panel":       f.panel,
			"panelBF16":   f.panelBF16,
			"sparsePanel": func(t *tile) { f.sparsePanel(t, []int32{0, 1}, []entry{{}}) },
		}
		if f.panelFixed != nil {
			kernels["panelFixed"] = func(t *tile) { t.startCol = 0; f.panelFixed(t, 1) }
		}
		for name, run := range kernels {
			for n := 1; n <= sparseWidth && run != nil; n++ {
				given := tile{c: Floats(n), start: Floats(n), a: Floats(1), b: Floats(n + f.lanes)[:n], m: 1, n: n, k: 1, startCol: 1, bPanel: f.panelWidth}
				used := given
				run(&used)
				for _, pair := range [][2][]float32{{used.c, given.c}, {used.start, given.start}, {used.a, given.a}, {used.b, given.b}} {
					if uintptr(unsafe.Pointer(&pair[0][0])) > uintptr(unsafe.Pointer(&pair[1][len(pair[1])-1])) {
						t.Fatalf("%s of %s strays with %d columns", name, f.name, n)
					}
				}
			}
		}
	}
}
