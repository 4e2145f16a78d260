package classifier

import (
	"context"
	"slices"
	"sync"

	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/internal/snapshot"
	"github.com/evoae/evoae/optimize"
)

var (
	softmaxSteps    = optimize.Setting{Name: "classifier-steps", Help: "L-BFGS iterations of the softmax classifier on the codes", Default: 100, Min: 1, Max: 1e6, Whole: true}
	softmaxDecay    = optimize.Setting{Name: "classifier-decay", Help: "penalty on that classifier's squared weights, against the summed cross-entropy", Default: 1, Max: 1e9}
	softmaxSettings = []optimize.Setting{softmaxSteps, softmaxDecay}
)

type softmaxPlan struct {
	steps        int
	decay, share float64
}

func resolveSoftmax(r *method.Request, labelled int) *softmaxPlan {
	// A logit costs about as much as so many multiply-adds, beside its products.
	const logitCost, leastShare, mostShare = 100, 0.005, 0.2
	p := &softmaxPlan{steps: int(r.Value(softmaxSteps)), decay: r.Value(softmaxDecay)}
	work := float64(p.steps) * float64(labelled) * float64(r.Classes) * float64(2*r.Resolved.Code+logitCost)
	p.share = min(max(minibatch.TimeShare(r, work), leastShare), mostShare)
	return p
}

// A softmaxFit is a phase of one step, which fits the last layer of a network to its codes.
type softmaxFit struct {
	softmaxPlan
	fitted
	run     *driver.Run
	weights []float32 // of the classes
	// layer is the end of params: weights, then biases.
	layer []float32
	codes func() *rows.Set
	rows  []int // of codes
}

// fitSoftmax gives an autoencoder softmax regression on its codes. After a
// cancellation it fits that to a few rows, and returns it with the error.
func (p *Plan) fitSoftmax(run *driver.Run, data *method.Data, base *network.Network, params []float32, test []int, stopped error) (final, standIn fitted, err error) {
	const hurriedRows, hurriedSteps = 2000, 100
	if final, err = p.withClassifier(base, params, nil); err != nil {
		return final, standIn, err
	}
	set := data.Rows
	labelled, _ := rows.ByHavingLabel(set.Labels, rows.Range(0, set.Len()))
	f := softmaxFit{fitted: final, run: run, weights: p.classWeights(), layer: final.params[base.Size:], rows: labelled}
	f.codes = sync.OnceValue(func() *rows.Set { return encode(run, base, params, set) })
	if stopped == nil {
		f.softmaxPlan = *p.softmax
		_, stopped = run.Drive(driver.Phase{
			Name: "classifier", LossName: "cross-entropy", Share: f.share, Limit: driver.Limit{Steps: 1, Reason: "converged"}, Aside: true,
			Result: f.State(), Start: func() (driver.Loop, error) { return f, nil },
		})
	}
	switch {
	case run.Cancelled(stopped):
		few := set.Subset(rows.Thinned(labelled, hurriedRows))
		_, err = newSoftmax(run.Pool, encode(run, base, params, few), rows.Range(0, few.Len()), len(p.classes), softmaxDecay.Default, f.weights).
			fit(context.Background(), f.layer, hurriedSteps, nil)
	case stopped != nil:
		err = stopped
	case test != nil && p.finetune == nil:
		standIn = fitted{final.net, slices.Clone(final.params)}
		f.layer = standIn.params[base.Size:]
		f.rows, _ = rows.ByHavingLabel(set.Labels, rows.AllBut(set.Len(), test))
		_, stopped = f.Step()
	}
	if err != nil {
		return fitted{}, fitted{}, err
	}
	return final, standIn, stopped
}

func encode(run *driver.Run, net *network.Network, params []float32, set *rows.Set) *rows.Set {
	return rows.Of(rows.Map(run.Pool, set, net.Code(), network.NewPredictor(net, params).Encode), set.Labels)
}

func (f softmaxFit) Step() (driver.Report, error) {
	loss, err := newSoftmax(f.run.Pool, f.codes(), f.rows, f.net.Classes, f.decay, f.weights).fit(f.run.Context, f.layer, f.steps, f.run.Overdue)
	return driver.Report{Loss: loss}, err
}

func (f softmaxFit) State() snapshot.State { return snapshot.State{}.With("parameters", f.layer) }

func (softmaxFit) Finish(bool) (driver.Report, error) { return driver.Report{}, nil }
