package quantise

import (
	"cmp"
	"math"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/convnet"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/method/internal/shape"
	"github.com/evoae/evoae/internal/network"
)

// A body is a plain autoencoder with a linear code, and how to train it. The
// quantiser goes between its halves.
type body struct {
	shape.Shape
	minibatch.Recipe
	// epochs is its default budget.
	epochs int
	// cost is the decoder's multiply-adds for one row.
	cost int
	// fromPCA says that it starts as PCA, on its bypass.
	fromPCA bool
}

// valuesPerByte leaves a value about three bits. Fewer values cannot describe a
// row, and codebooks for more fall further short of what their bits allow. For
// the first two bytes that costs little, so they get more.
const valuesPerByte, fewestValues = 2.75, 8

// resolveBody chooses layers as auto does.
func resolveBody(r *method.Request) (b body, err error) {
	// Noise in the code keeps a large network from memorising, so it gains from many more passes.
	const largeEffort = 3.5
	c, own := *r.Config, *r
	if own.Config = &c; len(c.Hidden) == 0 {
		c.Code = cmp.Or(c.Code, min(max(int(math.Ceil(valuesPerByte*float64(c.Bytes))), fewestValues), r.Schema.Width()))
	}
	if r.Config.Code == 0 && r.Schema.Image != nil && convnet.Suits(r, c.Code) {
		c.Code = convnet.WholeCode(r.Schema.Image, c.Code)
	}
	b.Shape, err = minibatch.ResolveBestShape(&own, network.Linear)
	if r.Notes = own.Notes; err != nil {
		return b, err
	}
	if fewest := kernel.CeilDiv(c.Bytes, network.MaxGroupBytes); b.Net.Code() < fewest || b.Net.Code() > r.Schema.Width() {
		return b, configure.Errorf("code", "%d bytes of these rows need a code of %d to %d values; leave `code` and `hidden` out", c.Bytes, fewest, r.Schema.Width())
	}
	if b.Net.Convolutional() {
		r.Note("the network has %s", convnet.Describe(b.Net))
		// The decoder has a little more than half of the work.
		b.Recipe, b.cost = minibatch.Recipe{Rate: minibatch.Rate / 2, Whitening: descent.UsualWhitening, Population: 1}, b.Net.Work*3/5
		b.epochs = affordableEpochs(r, b.Net, minibatch.ImageWork(r))
		return b, nil
	}
	b.Net, b.fromPCA = linear.Beside(b.Net), true
	b.Recipe, b.cost = minibatch.Recipe{Rate: minibatch.Rate, Population: 1}, b.Net.Size/2
	work := minibatch.Work(r)
	if minibatch.Large(b.Net) {
		b.Whitening, work = descent.UsualWhitening, largeEffort*work
	}
	b.epochs = affordableEpochs(r, b.Net, work)
	b.Shift = minibatch.ChooseShift(r, float64(cmp.Or(c.Epochs, b.epochs)))
	return b, nil
}

func affordableEpochs(r *method.Request, net *network.Network, work float64) int {
	const most = 1000
	batch := float64(minibatch.BatchRows(r, net))
	return int(min(math.Ceil(work/minibatch.StepWork(net, batch)*batch/float64(r.Table.Len())), most))
}
