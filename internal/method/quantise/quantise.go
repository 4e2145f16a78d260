// Package quantise trains models whose code is a few bytes. It fits residual
// codebooks to the code of a network, to principal components and to the columns
// themselves, and keeps what does best on held-out rows.
package quantise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/model/codec"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/training"
)

// Task is compressing when the code's size is given in bytes.
func Task() method.Task {
	auto := training.Method{
		Name: "auto", Summary: "chooses among a network, PCA and plain codebooks", Gradient: true,
		Settings: minibatch.Settings(minibatch.Rate), Refuses: []string{"population", "sparsity", "finetune", "layerwise"},
	}
	return method.Task{
		Name: "compress", Setting: "bytes", Auto: method.Method{Method: auto, Resolve: resolve}, OnlyAuto: true, Classifies: true,
		// A small error on a logarithmic scale is a large one in the amounts that the bytes are to keep.
		TableScale: "standard",
	}
}

const (
	mostBytes = 4096
	// widestRivals is the most values in a row for codebooks on the columns, or for PCA beside a
	// convolutional network. Beyond it they take minutes and hundreds of megabytes, and lose.
	widestRivals = 8192
	// searchWork is the most multiply-adds in the decoder that a row gets by default.
	searchWork = 6e7
)

type plan struct {
	// Plan trains the body with noise in place of the codebooks.
	minibatch.Plan
	body      body
	codebooks network.Codebooks
	bytes     int
	// rowBytes is the size of a row as it is usually stored.
	rowBytes int
	unit     bool
	// onColumns and onComponents say which rivals the network has.
	onColumns, onComponents bool
	// measured is the most rows that candidates are compared on.
	measured int
}

func resolve(r *method.Request) (_ method.Plan, err error) {
	p := plan{bytes: r.Config.Bytes, rowBytes: 4 * len(r.Schema.Inputs()), unit: r.Schema.Unit}
	if r.Schema.Image != nil {
		p.rowBytes = r.Schema.Width()
	}
	switch most := min(p.rowBytes, mostBytes); {
	case p.bytes > most:
		return nil, configure.Errorf("bytes", "%d is too many: a row has %d bytes uncompressed, and a code at most %d", p.bytes, p.rowBytes, most)
	case r.From != nil:
		return nil, configure.Errorf("bytes", "a model of bytes cannot start from another; leave `from` out")
	case cmp.Or(r.Config.Loss, "mse") != "mse":
		return nil, configure.Errorf("loss", "`bytes` minimises mse alone")
	}
	if p.body, err = resolveBody(r); err != nil {
		return nil, err
	}
	const measuredRows, measuredValues = 1000, 8 << 20
	width := r.Schema.Width()
	p.onColumns, p.measured = width <= widestRivals, min(measuredRows, kernel.CeilDiv(measuredValues, width))
	p.onComponents = p.onColumns || p.body.fromPCA && linearComponents(width, p.bytes) > 0
	p.codebooks.Groups = usualGroups(p.body.Net.Code(), p.bytes)
	p.codebooks.Effort = codec.UsefulEffort(p.codebooks.Groups, searchWork/p.body.cost)
	noisy, own, c := p.body.Shape, *r, *r.Config
	if noisy.Net, err = network.New(network.WithCode(noisy.Net.Architecture, network.Channel{Groups: p.codebooks.Groups})); err != nil {
		return nil, err
	}
	c.Epochs, own.Config = r.Budget(driver.Budget{Epochs: p.body.epochs}).Epochs, &c
	if p.Plan, err = minibatch.Resolve(&own, noisy, p.body.Recipe); err != nil {
		return nil, err
	}
	p.Closing = min(p.Closing+minibatch.TimeShare(r, p.closingWork(r.Table.Len())), 0.75)
	r.Note("training a network with a code of %d values, and noise in it that leaves room for %d bytes", noisy.Net.Code(), p.bytes)
	return p, nil
}

// closingWork is about that of fitting and comparing the candidates.
func (p plan) closingWork(count int) float64 {
	const passes, perCentre = 10, 60
	perRow := passes * network.Centres * float64(min(p.Net.Inputs, widestRivals)+p.bytes*(3*perCentre+11*min(p.bytes, 8)))
	fewest, most := fittingRows(p.bytes)
	return perRow*float64(min(max(count, fewest), most)) + float64(min(p.HeldOut, p.measured)*p.codebooks.Effort)*float64(p.body.cost)
}

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	split := minibatch.NewSplit(run, data, p.HeldOut)
	components, err := p.components(run, data.Rows, split)
	if err != nil {
		return nil, err
	}
	neural, stopped := p.train(run, split, components)
	if neural.params == nil {
		return nil, stopped
	}
	var rivals []candidate
	if p.onColumns {
		rivals = append(rivals, productQuantiser(p.Net.Inputs, p.bytes))
	}
	if p.onComponents {
		rivals = append(rivals, linearQuantiser(components, p.bytes, p.unit))
	}
	best, err := p.compare(run, data, split, append(rivals, neural))
	if err != nil {
		return nil, err
	}
	result := &method.Result{HeldOut: split.HeldOut}
	if split.HoldsOutMany() && best.name != neural.name {
		// The threshold for anomalies needs rows that the centres have not seen.
		standIn := anomaly.StandIn{Members: []model.Member{best.Member}, Trained: data.Rows.Sample(split.Trained), Fresh: data.Rows.Sample(split.HeldOut)}
		result.HeldOut, result.Evidence = nil, anomaly.Evidence{StandIns: []anomaly.StandIn{standIn}, Source: model.HeldOut}
		if best, err = best.fit(run, data.Rows, slices.Concat(split.Trained, split.HeldOut)); err != nil {
			return nil, err
		}
	}
	some := sample(data.Rows, rows.Range(0, data.Rows.Len()), p.measured)
	if some.Len() < data.Rows.Len() { // Then the training error is an estimate in any case, and each row takes a search.
		some = sample(data.Rows, some.list, kernel.CeilDiv(p.measured, 4))
	}
	result.Model.Members, result.Loss = []model.Member{best.Member}, best.loss(run, some, best.codebooks.Effort)
	run.Note("a row takes %d bytes instead of %d, which is %.4g to 1; the model's parameters take %d kB",
		p.bytes, p.rowBytes, float64(p.rowBytes)/float64(p.bytes), kernel.CeilDiv(4*best.net.Size, 1000))
	return result, cmp.Or(stopped, run.Context.Err())
}

// components fits as many as the candidates need, or is nil.
func (p plan) components(run *driver.Run, set *rows.Set, split minibatch.Split) (*pca.PCA, error) {
	if !p.onComponents && !p.body.fromPCA {
		return nil, nil
	}
	if split.HoldsOutMany() {
		set = set.Subset(split.Trained)
	}
	k := max(1, linearComponents(set.Width(), p.bytes))
	if p.body.fromPCA {
		k = max(k, p.Net.Code())
	}
	return linear.Fit(run, set, k)
}

// train returns the trained body. After a cancellation that may be without parameters.
func (p plan) train(run *driver.Run, split minibatch.Split, components *pca.PCA) (candidate, error) {
	c, key := candidate{name: "the network", around: p.body.Net.Architecture, codebooks: p.codebooks}, run.Key.With(0)
	if p.body.fromPCA {
		p.Start = kernel.Floats(p.Net.Size)
		p.body.Net.Initialise(p.Start, key)
		linear.Embed(p.body.Net, p.Start, balance(components, p.codebooks.Groups))
	}
	trainers := []*descent.Trainer{p.Trainer(run, p.Net, split, key)}
	winner, _, err := descent.Best(run, p.Phase(), trainers, p.Selection(run, split, trainers))
	if winner >= 0 {
		c.params = trainers[0].Params
	}
	return c, err
}

// compare fits the candidates, and returns the one with the lowest error. The first
// wins a tie. After a cancellation it goes straight to the last.
func (p plan) compare(run *driver.Run, data *method.Data, split minibatch.Split, candidates []candidate) (best *quantiser, err error) {
	measured, where := sample(data.Rows, split.HeldOut, p.measured), "held-out"
	if data.Validation != nil {
		measured, where = sample(data.Validation, rows.Range(0, data.Validation.Len()), p.measured), "validation"
	} else if split.HeldOut == nil {
		measured, where = sample(data.Rows, rows.Range(0, data.Rows.Len()), p.measured), "training"
	}
	var least float64
	var verdicts []string
	for i, c := range candidates {
		if run.Context.Err() != nil && i < len(candidates)-1 {
			continue
		}
		q, err := c.fit(run, data.Rows, split.Trained)
		if err != nil {
			return nil, err
		}
		loss := q.loss(run, measured, c.codebooks.Effort)
		if verdicts = append(verdicts, fmt.Sprintf("%.4g for %s", loss, c.name)); best == nil || loss < least {
			best, least = q, loss
		}
	}
	run.Note("mse on %d %s rows: %s", measured.Len(), where, strings.Join(verdicts, ", "))
	if effort := best.codebooks.Effort; effort > 0 {
		run.Note("the model is %s; its mse is %.4g at the default effort of %d, and %.4g from the encoder alone", best.name, least, effort, best.loss(run, measured, 0))
	} else {
		run.Note("the model is %s, with an mse of %.4g", best.name, least)
	}
	return best, nil
}
