package network

import (
	"github.com/evoae/evoae/internal/kernel"
)

// Scorer gives the loss of many parameter vectors on the same rows. It lays the
// rows out once, in blocks that go through all layers while they are in cache.
type Scorer struct {
	net     *Network
	loss    Loss
	hidden  []int // the layers before the output
	values  float64
	blocks  []block
	workers []*scorerWorker
}

type block struct {
	rows     kernel.Matrix
	known    []float32 // laid out like rows
	byColumn bool
	sparse   *nonZeros
}

// scorerWorker keeps a workspace for the full blocks and one for each odd block
// at the end, so that none changes shape.
type scorerWorker [3]workspace

// largeBlockRows repays the packing of weights that are too large to read in place.
const largeBlockRows = 256

// NewScorer prepares to score net on the row-major rows, for workers callers at
// once. known is as in [Rows].
func NewScorer(net *Network, rows kernel.Matrix, known []float32, loss Loss, workers int) *Scorer {
	route, all := net.Route(Input, net.OutputLayer), Rows{Input: rows, Target: rows, Known: known}
	s := &Scorer{net: net, loss: loss, hidden: route[:len(route)-1], values: all.Values()}
	for range workers {
		engine := kernel.NewEngine(nil, kernel.Float32)
		s.workers = append(s.workers, &scorerWorker{newWorkspace(net, engine), newWorkspace(net, engine), newWorkspace(net, engine)})
	}
	if !isSmall(net) {
		for lo, height := 0, net.BlockRows(largeBlockRows); lo < rows.Rows; lo += height {
			part := all.Range(lo, min(lo+height, rows.Rows))
			s.blocks = append(s.blocks, block{rows: part.Input, known: part.Known, sparse: s.workers[0][0].listNonZeros(new(nonZeros), part.Input, true)})
		}
		return s
	}
	whole := rows.Rows - rowsBetterByRow(net, rows.Rows)
	height := blockHeight(net, whole)
	for lo := 0; lo < whole; lo += height {
		s.addCopy(all.Range(lo, min(lo+height, whole)), true)
	}
	if whole < rows.Rows {
		s.addCopy(all.Range(whole, rows.Rows), false)
	}
	return s
}

func (s *Scorer) addCopy(part Rows, byColumn bool) {
	b := block{byColumn: byColumn && part.Input.Rows > 1}
	layOut := func(values []float32) kernel.Matrix {
		laidOut := layout(kernel.Floats(len(values)), part.Input.Rows, part.Input.Cols, b.byColumn)
		kernel.Copy(laidOut, kernel.View(values, laidOut.Rows, laidOut.Cols))
		return laidOut
	}
	if b.rows = layOut(part.Input.Data); len(part.Known) > 0 {
		b.known = layOut(part.Known).Data
	}
	s.blocks = append(s.blocks, b)
}

// isSmall reports whether the kernels can read every weight matrix in place.
func isSmall(n *Network) bool {
	for _, span := range n.Weights() {
		if span.Len > kernel.SmallMatrix {
			return false
		}
	}
	return n.allDense()
}

// blockHeight returns the rows in a block: as many as the cache takes, in
// blocks of nearly equal numbers of vectors.
func blockHeight(n *Network, rows int) int {
	panel, lanes, widest := kernel.PanelWidth(), kernel.Lanes(), n.Inputs
	for _, layer := range n.Layers {
		widest = max(widest, layer.Width())
	}
	most := max(1, kernel.CachedMatrix/widest/panel) * panel
	return lanes * kernel.CeilDiv(kernel.CeilDiv(rows, lanes), max(1, kernel.CeilDiv(rows, most)))
}

// rowsBetterByRow returns the rows beyond the last full vector if they take
// fewer instructions with vectors along the layers, and otherwise zero.
func rowsBetterByRow(n *Network, rows int) int {
	lanes := kernel.Lanes()
	rest, byRow, byColumn := rows%lanes, 0, 0
	for _, p := range n.Params() {
		if p.Role != Bias {
			byRow += rest * p.Shape[0] * kernel.CeilDiv(p.Shape[1], lanes)
			byColumn += p.Len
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
		w := s.load(worker, i)
		s.forward(w, params)
		sum += s.sum(w, i)
	}
	return sum / s.values
}

// load returns a worker's workspace with block i as its input.
func (s *Scorer) load(worker, i int) *workspace {
	b := &s.blocks[i]
	w := &s.workers[worker][min(len(s.blocks)-1-i, len(scorerWorker{})-1)]
	w.shape(b.rows.Rows, b.byColumn)
	input := w.at(Input)
	input.Matrix, input.sparse = b.rows, b.sparse
	return w
}

// forward leaves the output's activation to sum.
func (s *Scorer) forward(w *workspace, params []float32) {
	w.run(s.hidden, params)
	w.forward(w.net.OutputLayer, params)
}

func (s *Scorer) sum(w *workspace, i int) float64 {
	b := &s.blocks[i]
	return s.loss.Sum(w.net.Output().Activation, w.at(w.net.OutputLayer).Data, w.maskedTarget(b.rows.Data, b.known))
}
