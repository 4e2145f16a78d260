package onnx

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// quantise adds a layer of codebooks, and notes the bytes that it has chosen.
func (g *graph) quantise(books network.Books, x value) value {
	var chosen []value
	for _, book := range books {
		residuals := g.columnRange(x, book.FirstValue, book.Values)
		for stage := range book.Bytes {
			centres, halfSquares := book.Stage(stage), make([]float32, network.Centres)
			for i := range halfSquares {
				halfSquares[i] = float32(-kernel.Dot(centres.Row(i), centres.Row(i)) / 2)
			}
			scores := g.op("Gemm", residuals, g.centres(centres), constant(g, float32Type, halfSquares, network.Centres), intAttribute("transB", 1))
			nearest := g.typed(int64Type, "ArgMax", scores, intAttribute("axis", 1), intAttribute("keepdims", 0))
			residuals, chosen = g.op("Sub", residuals, g.op("Gather", g.centres(centres), nearest)), append(chosen, g.asColumn(nearest))
		}
	}
	bytes := g.join(chosen)
	values := g.sumCentres(books, bytes)
	g.bytesOf[values] = g.cast(bytes, uint8Type)
	return values
}

// sumCentres returns the values that a matrix of bytes stands for.
func (g *graph) sumCentres(books network.Books, bytes value) value {
	bytes = g.cast(bytes, int64Type)
	var groups []value
	for _, book := range books {
		var terms []value
		for stage := range book.Bytes {
			terms = append(terms, g.op("Gather", g.centres(book.Stage(stage)), g.column(bytes, book.FirstByte+stage)))
		}
		groups = append(groups, g.fold("Add", terms))
	}
	return g.join(groups)
}

func (g *graph) centres(m kernel.Matrix) value {
	if _, ok := g.stored[&m.Data[0]]; !ok {
		g.stored[&m.Data[0]] = constant(g, float32Type, m.Data[:m.Rows*m.Cols], m.Rows, m.Cols)
	}
	return g.stored[&m.Data[0]]
}
