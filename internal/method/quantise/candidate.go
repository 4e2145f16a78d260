package quantise

import (
	"slices"

	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/model/codec"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/rows"
)

// A candidate is one way to turn rows into bytes: a plain autoencoder, and
// codebooks to put between its halves.
type candidate struct {
	name string
	// around has no layers if the rows themselves are quantised.
	around    network.Architecture
	params    []float32
	codebooks network.Codebooks
}

// productQuantiser gives each byte a few columns of its own (Jégou, Douze and Schmid 2011).
func productQuantiser(width, bytes int) candidate {
	return candidate{name: "codebooks for groups of columns", around: network.Architecture{Inputs: width}, codebooks: network.Codebooks{Groups: divide(width, bytes, bytes)}}
}

// linearComponents is how many principal components a linear quantiser takes, or 0 if it takes the columns.
func linearComponents(width, bytes int) int {
	// A component with less than a bit gains little, and many are slow to find.
	const perByte, most = 8, 512
	k := min(width, perByte*bytes)
	if k > most || k+perByte > width && bytes <= network.MaxGroupBytes {
		return 0
	}
	return k
}

// linearQuantiser has residual codebooks on principal components, or on the columns.
func linearQuantiser(all *pca.PCA, bytes int, unit bool) candidate {
	// Distances between its codes are those between rows, so one beam search finds the best.
	const effort = 1
	width := len(all.Mean)
	c, k := candidate{name: "residual codebooks", around: network.Architecture{Inputs: width}}, linearComponents(width, bytes)
	if k == 0 {
		c.codebooks = network.Codebooks{Groups: usualGroups(width, bytes), Effort: effort}
		return c
	}
	c.name, c.around.Hidden, c.codebooks = "PCA with residual codebooks", []int{k}, network.Codebooks{Groups: usualGroups(k, bytes), Effort: effort}
	if unit {
		c.around.OutputActivation = network.Clip
	}
	components, encoder, bias := balance(all, c.codebooks.Groups).Components, kernel.NewMatrix(width, k), make([]float32, k)
	kernel.Copy(encoder, components.T())
	for i := range bias {
		bias[i] = float32(-kernel.Dot(components.Row(i), all.Mean))
	}
	c.params = slices.Concat(encoder.Data, bias, components.Data, all.Mean)
	return c
}

// fit returns the candidate with centres for the listed rows.
func (c candidate) fit(run *driver.Run, set *rows.Set, list []int) (*quantiser, error) {
	const centresStream = -9
	net, err := network.New(network.WithCode(c.around, c.codebooks))
	if err != nil {
		return nil, err
	}
	q := &quantiser{candidate: c, net: net, Member: model.Member{Architecture: net.Architecture, Parameters: kernel.Floats(net.Size)}}
	centres := net.Layers[net.CodeLayer].Op.Params()[0].Start
	copy(q.Parameters, c.params[:centres])
	copy(q.Parameters[net.Size-len(c.params[centres:]):], c.params[centres:])
	encode := func(dst, rows []float32) { copy(dst, rows) }
	if c.params != nil {
		plain, err := network.New(c.around)
		if err != nil {
			return nil, err
		}
		encode = network.NewPredictor(plain, c.params).Encode
	}
	books := network.BooksOf(&net.Layers[net.CodeLayer], q.Parameters)
	_, most := fittingRows(books.Bytes())
	fitBooks(run.Pool, books, rows.Map(run.Pool, sample(set, list, most), net.Code(), encode), net.Layers[net.CodeLayer].Shape.Channels, run.Key.With(centresStream))
	q.codec, err = codec.New(net, q.Parameters)
	return q, err
}

// A selection is the listed rows of a set.
type selection struct {
	*rows.Set
	list []int
}

// sample selects an even share of the listed rows, and at most so many.
func sample(set *rows.Set, list []int, most int) selection {
	return selection{set, rows.Thinned(list, most)}
}

func (s selection) Len() int { return len(s.list) }

func (s selection) Gather(dst *rows.Batch, list []int, draw rows.Draw) {
	own := make([]int, len(list))
	for i, row := range list {
		own[i] = s.list[row]
	}
	s.Set.Gather(dst, own, draw)
}

// A quantiser is a fitted candidate.
type quantiser struct {
	candidate
	model.Member
	net   *network.Network
	codec *codec.Codec
}

// loss returns the mean squared error of what the bytes of some rows decode to. Gaps do not count.
func (q *quantiser) loss(run *driver.Run, source rows.Source, effort int) float64 {
	const blockRows, blockValues = 32, 1 << 19
	var batch rows.Batch
	source.Gather(&batch, rows.Range(0, source.Len()), rows.Draw{})
	x := batch.Target
	rebuilt, atOnce := kernel.NewMatrix(x.Rows, x.Cols), min(kernel.CeilDiv(blockValues, x.Cols), blockRows)
	run.Pool.Run(kernel.CeilDiv(x.Rows, atOnce), func(_, i int) {
		lo, hi := i*atOnce, min((i+1)*atOnce, x.Rows)
		codes := make([]byte, (hi-lo)*q.codec.Books.Bytes())
		q.codec.Encode(codes, x.RowRange(lo, hi).Data, effort)
		q.codec.Decode(rebuilt.RowRange(lo, hi).Data, codes)
	})
	if kernel.Axpy(rebuilt.Data, -1, x.Data); len(batch.Known) > 0 {
		kernel.Mul(rebuilt.Data, 1, rebuilt.Data, batch.Known)
	}
	return kernel.Dot(rebuilt.Data, rebuilt.Data) / network.Rows(batch.Values).Values()
}
