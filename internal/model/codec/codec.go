// Package codec turns scaled rows into the bytes of a network whose code comes
// from codebooks, and back. It starts from the encoder's bytes and evolves them
// against the decoder.
package codec

import (
	"sync"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// A Codec is safe for concurrent use, allocates nothing once warm, and works on
// its caller's goroutine. A row's bytes do not depend on the other rows.
type Codec struct {
	// Books says which code values the bytes stand for.
	Books network.Books
	// Effort is the model's default.
	Effort int

	net    *network.Network
	params []float32
	// encoder gives the values that are quantised. It is nil if those are the row's own.
	encoder, decoder *network.Predictor
	groups           []group
	searches         sync.Pool
}

// New returns the codec of a network, or nil if its code is not bytes. params must not change afterwards.
func New(net *network.Network, params []float32) (*Codec, error) {
	layer := &net.Layers[net.CodeLayer]
	books := network.BooksOf(layer, params)
	if books == nil {
		return nil, nil
	}
	c := &Codec{Books: books, Effort: layer.Operation.(network.Codebooks).Effort, net: net, params: params, decoder: network.NewPredictor(net, params)}
	if last := layer.From[0]; last != network.Input {
		encoder, err := network.New(network.Architecture{Inputs: net.Inputs, Image: net.Image, Encoder: net.Encoder[:last+1]})
		if err != nil {
			return nil, err
		}
		c.encoder = network.NewPredictor(encoder, params[:encoder.Size])
	}
	for _, book := range books {
		c.groups = append(c.groups, newGroup(book))
	}
	c.searches.New = func() any { return newSearch(c) }
	return c, nil
}

// Encode sets codes to the bytes of rows. effort is the most times that the
// decoder may run for each, beside once on the encoder's own bytes.
func (c *Codec) Encode(codes []byte, rows []float32, effort int) {
	s := c.searches.Get().(*search)
	defer c.searches.Put(s)
	x := kernel.View(rows, len(rows)/c.net.Inputs, c.net.Inputs)
	values := x
	if c.encoder != nil {
		values = kernel.Reshape(&s.encoded, x.Rows, c.Books.Values())
		c.encoder.Encode(values.Data, rows)
	}
	s.encode(codes, x, values, effort)
}

// Values returns what the encoder gives for rows, before it is quantised.
func (c *Codec) Values(rows kernel.Matrix) kernel.Matrix {
	values := kernel.NewMatrix(rows.Rows, c.Books.Values())
	if c.encoder == nil {
		kernel.Copy(values, rows)
	} else {
		c.encoder.Encode(values.Data, rows.Data)
	}
	return values
}

// EncodeFrom is Encode with values in place of the encoder's.
func (c *Codec) EncodeFrom(codes []byte, rows, values kernel.Matrix, effort int) {
	s := c.searches.Get().(*search)
	defer c.searches.Put(s)
	s.encode(codes, rows, values, effort)
}

// Decode sets rows to what codes stand for.
func (c *Codec) Decode(rows []float32, codes []byte) {
	s := c.searches.Get().(*search)
	defer c.searches.Put(s)
	values := kernel.Reshape(&s.encoded, len(codes)/c.Books.Bytes(), c.Books.Values()).Data
	c.Books.Decode(values, codes)
	c.decoder.Decode(rows, values)
}
