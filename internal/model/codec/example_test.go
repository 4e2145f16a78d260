package codec_test

import (
	"fmt"

	"github.com/evoae/evoae/internal/model/codec"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
)

// The first byte of this code adds a multiple of 10, and the second one of 7.
// Taking the nearest centre byte after byte misses 28, and the search finds it.
func Example() {
	codebooks := network.Codebooks{Groups: []network.Group{{Values: 1, Bytes: 2}}}
	net := must.Have(network.New(network.WithCode(network.Architecture{Inputs: 1}, codebooks)))
	centres := make([]float32, net.Size)
	for i := range network.Centres {
		centres[i], centres[network.Centres+i] = float32(10*i), float32(7*i)
	}
	c, code, row := must.Have(codec.New(net, centres)), make([]byte, 2), make([]float32, 1)
	for effort := range 2 {
		c.Encode(code, []float32{28}, effort)
		c.Decode(row, code)
		fmt.Printf("%d %v\n", code, row)
	}
	// Output:
	// [3 0] [30]
	// [0 4] [28]
}
