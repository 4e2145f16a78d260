package codec

import (
	"bytes"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

const inputs = 12

// untrained has random weights, and centres that halve in size from byte to byte.
func untrained(around network.Architecture, groups []network.Group, key random.Key) *Codec {
	net := must.Have(network.New(network.WithCode(around, network.Codebooks{Groups: groups})))
	params := kernel.Floats(net.Size)
	net.Initialise(params, key)
	for i, book := range network.BooksOf(&net.Layers[net.CodeLayer], params) {
		for stage := range book.Bytes {
			kernel.Uniform(book.Stage(stage).Data, key.With(-1, i, stage), -2/float32(int(1)<<stage), 2/float32(int(1)<<stage))
		}
	}
	return must.Have(New(net, params))
}

func bent(values int) network.Architecture {
	return network.Architecture{Inputs: inputs, Hidden: []int{16, values}, Activation: network.SiLU, Bypass: true}
}

func randomRows(count int, key random.Key) []float32 {
	rows := make([]float32, count*inputs)
	kernel.Normal(rows, key)
	return rows
}

func encode(c *Codec, rows []float32, effort int) []byte {
	codes := make([]byte, len(rows)/inputs*c.Books.Bytes())
	c.Encode(codes, rows, effort)
	return codes
}

// errorsOf compares each code with the rows in turn.
func errorsOf(c *Codec, codes []byte, rows []float32) []float64 {
	errors := make([]float64, len(codes)/c.Books.Bytes())
	rebuilt := make([]float32, len(errors)*inputs)
	c.Decode(rebuilt, codes)
	for i, v := range rebuilt {
		errors[i/inputs] += math.Pow(float64(v-rows[i%len(rows)]), 2)
	}
	return errors
}

func TestMoreEffortIsNeverWorseAndOtherRowsDoNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups, values := make([]network.Group, rapid.IntRange(1, 2).Draw(t, "groups")), 0
		for i := range groups {
			groups[i] = network.Group{Values: rapid.IntRange(1, 6).Draw(t, "values"), Bytes: rapid.IntRange(1, 5).Draw(t, "bytes")}
			values += groups[i].Values
		}
		key := random.NewKey(rapid.Uint64().Draw(t, "seed"))
		c, rows := untrained(bent(values), groups, key), randomRows(rapid.SampledFrom([]int{1, 3, 3, 34}).Draw(t, "rows"), key.With(-2))
		less := rapid.IntRange(0, 30).Draw(t, "effort")
		more := less + rapid.IntRange(1, 30).Draw(t, "further effort")
		codes := encode(c, rows, more)
		before := errorsOf(c, encode(c, rows, less), rows)
		for i, after := range errorsOf(c, codes, rows) {
			if after > before[i]*(1+1e-5) {
				t.Fatalf("row %d: the error rose from %v to %v", i, before[i], after)
			}
		}
		if alone := encode(c, rows[len(rows)-inputs:], more); !bytes.HasSuffix(codes, alone) {
			t.Fatalf("the last row alone gives %v, and among the others %v", alone, codes)
		}
	})
}

func TestTheSearchNearsTheBestOfAllCodes(t *testing.T) {
	c, rows := untrained(bent(5), []network.Group{{Values: 5, Bytes: 2}}, 1), randomRows(8, 2)
	var all []byte
	for i := range 1 << 16 {
		all = append(all, byte(i), byte(i>>8))
	}
	alone, evolved := errorsOf(c, encode(c, rows, 0), rows), errorsOf(c, encode(c, rows, 100), rows)
	var possible, missed float64
	for i := range alone {
		best := math.Inf(1)
		for _, e := range errorsOf(c, all, rows[i*inputs:][:inputs]) {
			best = min(best, e)
		}
		possible, missed = possible+alone[i]-best, missed+evolved[i]-best
	}
	if !(missed < 0.02*possible) {
		t.Errorf("the search missed %.3g of a possible gain of %.3g", missed, possible)
	}
}

func TestWildRowsAndFlatDecodersAreHarmless(t *testing.T) {
	groups := []network.Group{{Values: inputs, Bytes: 3}}
	net := must.Get(network.New(network.WithCode(bent(inputs), network.Codebooks{Groups: groups})))(t)
	flat := must.Get(New(net, kernel.Floats(net.Size)))(t)
	for _, c := range []*Codec{flat, untrained(bent(inputs), groups, 1), untrained(network.Architecture{Inputs: inputs}, groups, 1)} {
		rows := randomRows(4, 3)
		rows[0], rows[inputs], rows[2*inputs] = 1e30, float32(math.Inf(1)), float32(math.NaN())
		if codes, alone := encode(c, rows, 60), encode(c, rows[3*inputs:], 60); !bytes.HasSuffix(codes, alone) {
			t.Errorf("wild rows changed another's bytes from %v to %v", alone, codes)
		}
	}
}
