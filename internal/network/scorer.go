package network

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
)

// Scorer gives the loss of many parameter vectors on the same rows. It lays the
// rows out once, in blocks that go through all layers while they are in cache.
type Scorer struct {
	loss    Loss
	values  float64
	blocks  []block
	workers []*scorerWorker
}

type block struct {
	rows     kernel.Matrix
	byColumn bool
	sparse   *kernel.Sparse
}

// scorerWorker keeps a workspace for the full blocks and one for each odd block
// at the end, so that none changes shape.
type scorerWorker [3]workspace

// largeBlockRows repays the packing of weights that are too large to read in place.
const largeBlockRows = 256

// NewScorer prepares to score net on the row-major rows, for workers callers at once.
func NewScorer(net *Network, rows kernel.Matrix, loss Loss, workers int) *Scorer {
	s := &Scorer{loss: loss, values: float64(rows.Rows) * float64(rows.Cols)}
	for range workers {
		engine := kernel.NewEngine(nil, kernel.Float32)
		s.workers = append(s.workers, &scorerWorker{newWorkspace(net, engine), newWorkspace(net, engine), newWorkspace(net, engine)})
	}
	if !net.isSmall() {
		for lo := 0; lo < rows.Rows; lo += largeBlockRows {
			part := rows.RowRange(lo, min(lo+largeBlockRows, rows.Rows))
			s.blocks = append(s.blocks, block{rows: part, sparse: s.workers[0][0].listNonZeros(new(kernel.Sparse), part)})
		}
		return s
	}
	whole := rows.Rows - net.rowsBetterByRow(rows.Rows)
	height := net.blockHeight(whole)
	for lo := 0; lo < whole; lo += height {
		s.addCopy(rows.RowRange(lo, min(lo+height, whole)), true)
	}
	if whole < rows.Rows {
		s.addCopy(rows.RowRange(whole, rows.Rows), false)
	}
	return s
}

func (s *Scorer) addCopy(rows kernel.Matrix, byColumn bool) {
	byColumn = byColumn && rows.Rows > 1
	laidOut := layout(kernel.Floats(rows.Rows*rows.Cols), rows.Rows, rows.Cols, byColumn)
	kernel.Copy(laidOut, rows)
	s.blocks = append(s.blocks, block{rows: laidOut, byColumn: byColumn})
}

// isSmall reports whether the kernels can read every weight matrix in place.
func (n *Network) isSmall() bool {
	for _, span := range n.Weights() {
		if span.Len > kernel.SmallMatrix {
			return false
		}
	}
	return true
}

// blockHeight returns the rows in a block: as many as the cache takes, in
// blocks of nearly equal numbers of vectors.
func (n *Network) blockHeight(rows int) int {
	panel, lanes := kernel.PanelWidth(), kernel.Lanes()
	most := max(1, kernel.CachedMatrix/max(n.Inputs, slices.Max(n.Hidden))/panel) * panel
	return lanes * kernel.CeilDiv(kernel.CeilDiv(rows, lanes), max(1, kernel.CeilDiv(rows, most)))
}

// rowsBetterByRow returns the rows beyond the last full vector if they take
// fewer instructions with vectors along the layers, and otherwise zero.
func (n *Network) rowsBetterByRow(rows int) int {
	lanes := kernel.Lanes()
	rest, byRow, byColumn := rows%lanes, 0, 0
	for _, layer := range n.Layers {
		for _, c := range layer.Connections {
			byRow += rest * c.Inputs * kernel.CeilDiv(c.Outputs, lanes)
			byColumn += c.Inputs * c.Outputs
		}
	}
	if n.Tied || byRow >= byColumn {
		return 0
	}
	return rest
}

// Loss returns the mean loss per value. Calls with different workers may overlap.
func (s *Scorer) Loss(worker int, params []float32) float64 {
	var sum float64
	for i := range s.blocks {
		b := &s.blocks[i]
		w := &s.workers[worker][min(len(s.blocks)-1-i, len(scorerWorker{})-1)]
		w.shape(b.rows.Rows, b.byColumn)
		*w.at(Input) = b.rows
		w.sparseInput = b.sparse
		last := w.net.OutputLayer()
		w.run(0, last-1, params)
		sum += s.loss.Sum(w.net.OutputActivation, w.weigh(last, params), b.rows.Data)
	}
	return sum / s.values
}
