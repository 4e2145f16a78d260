package quantise

import (
	"testing"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

func TestBooksOfFewImagesLearnFromEveryPlace(t *testing.T) {
	const channels, places, rows = 3, 100, 5
	net := must.Have(network.New(network.WithCode(network.Architecture{Inputs: channels * places}, network.Codebooks{Groups: divide(channels*places, 75, 75)})))
	books, x := network.BooksOf(&net.Layers[net.CodeLayer], kernel.Floats(net.Size)), kernel.NewMatrix(2*rows, channels*places)
	kernel.Normal(x.Data, random.NewKey(1))
	for i := range x.Data {
		x.Data[i] += float32(10 * (i % channels))
	}
	fresh := x.RowRange(rows, 2*rows)
	loss := func(channels int) float64 {
		fitBooks(nil, books, x.RowRange(0, rows), channels, random.NewKey(2))
		codes, rebuilt := make([]byte, rows*books.Bytes()), kernel.Floats(len(fresh.Data))
		new(network.Quantiser).Encode(kernel.NewEngine(nil, kernel.Float32), codes, fresh, books)
		books.Decode(rebuilt, codes)
		return kernel.MSE.Sum(kernel.Linear, rebuilt, fresh.Data) / float64(len(rebuilt))
	}
	if shared, apart := loss(channels), loss(x.Cols); shared > 0.3 || shared > 0.6*apart {
		t.Errorf("the mse is %.3f with shared centres, and %.3f with each group's own", shared, apart)
	}
}
