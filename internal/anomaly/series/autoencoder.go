package series

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/kmeans"
	"github.com/evoae/evoae/internal/model"
)

// An Autoencoder runs a [model.WindowAutoencoder]. One goroutine uses it at a time.
type Autoencoder struct {
	stored                   *model.WindowAutoencoder
	codebook                 *kmeans.Codebook
	basis                    kernel.Matrix
	searcher                 kmeans.Searcher
	nearest                  []int32
	codes, rebuilt, weighted []float32
}

// NewAutoencoder prepares a, which needs no weights yet.
func NewAutoencoder(a *model.WindowAutoencoder) *Autoencoder {
	size := len(a.Codebook) / a.Centres
	return &Autoencoder{
		stored: a, codebook: kmeans.NewCodebook(kernel.View(a.Codebook, a.Centres, size)), basis: kernel.View(a.Basis, a.Rank, size),
		searcher: kmeans.Searcher{Engine: kernel.NewEngine(nil, kernel.Float32)},
	}
}

// Subtract takes its reconstruction from each window.
func (a *Autoencoder) Subtract(windows kernel.Matrix) {
	a.nearest = append(a.nearest[:0], make([]int32, windows.Rows)...)
	a.searcher.Nearest(a.nearest, windows, a.codebook)
	for row, centre := range a.nearest {
		kernel.Axpy(windows.Row(row), -1, a.codebook.Centres.Row(int(centre)))
	}
	if a.basis.Rows == 0 {
		return
	}
	codes, rebuilt := kernel.Reshape(&a.codes, windows.Rows, a.basis.Rows), kernel.Reshape(&a.rebuilt, windows.Rows, windows.Cols)
	a.searcher.Engine.Multiply(&kernel.Product{C: codes, A: windows, B: a.basis.T()})
	a.searcher.Engine.Multiply(&kernel.Product{C: rebuilt, A: codes, B: a.basis})
	kernel.Axpy(windows.Data, -1, rebuilt.Data)
}

// measure is Subtract, and sets each window's error.
func (a *Autoencoder) measure(errors *[]float32, windows kernel.Matrix) {
	a.Subtract(windows)
	weighted, judged := kernel.Resize(&a.weighted, windows.Cols), windows.Cols/a.stored.Steps*a.stored.Judged
	for row := range kernel.Resize(errors, windows.Rows) {
		r := windows.Row(row)
		kernel.Mul(weighted, 1, r, a.stored.Weights)
		(*errors)[row] = float32(kernel.Dot(weighted[:judged], r[:judged]) / max(1, kernel.Dot(weighted[judged:], r[judged:])))
	}
}
