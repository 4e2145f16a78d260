// Package classifier adds a classifier to whatever a method has trained: softmax
// regression on the codes, which fine-tuning may train along with them, or a head
// of its own on the rows.
package classifier

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

// Settings belong to every method, and need labels.
var Settings = slices.Concat(softmaxSettings, headSettings, finetuneSettings)

// A Plan is the resolved settings of a classifier. Nil stands for none.
type Plan struct {
	classes []string
	// counts holds the labelled rows of each class.
	counts  []int
	balance bool
	image   *feature.Image

	// The parts that are not trained are nil.
	softmax  *softmaxPlan
	finetune *finetunePlan
	head     *headPlan
}

// Resolve plans the classifier, once the method has chosen the code. wide says
// that it gets a head unless the user says otherwise.
func Resolve(r *method.Request, wide bool) (_ *Plan, err error) {
	c := r.Config
	if err := refuseIdle(r); err != nil || r.Classes == 0 {
		return nil, err
	}
	labels, err := r.Schema.Labels(r.Table)
	if err != nil {
		return nil, err
	}
	p := &Plan{classes: r.Schema.Classes, counts: make([]int, r.Classes), balance: c.Balance, image: r.Schema.Image}
	labelled, _ := rows.ByHavingLabel(labels, rows.Range(0, len(labels)))
	for _, row := range labelled {
		p.counts[labels[row]]++
	}
	if c.Finetune {
		p.finetune = resolveFinetune(r, len(labelled))
	}
	if p.head, err = resolveHead(r, wide, len(labelled)); p.head == nil || c.Finetune {
		p.softmax = resolveSoftmax(r, len(labelled))
	}
	return p, err
}

// refuseIdle refuses the settings that would have no effect.
func refuseIdle(r *method.Request) error {
	const needsLabels = "needs labels of a classifier's task; name their column with `label`, or their file with `labels`"
	c := r.Config
	for _, s := range Settings {
		switch {
		case !r.Given(s):
		case !c.Finetune && slices.Contains(finetuneSettings, s):
			return configure.Errorf("set", "%s needs `finetune`", s.Name)
		case r.Classes == 0:
			return configure.Errorf("set", "%s needs labels to train a classifier on", s.Name)
		}
	}
	switch idle := configure.FirstSet(c, []string{"finetune", "balance"}); {
	case idle != "" && r.Classes == 0:
		return configure.Errorf(idle, needsLabels)
	case c.Finetune && configure.CustomLoss(c):
		return configure.Errorf("finetune", "needs gradients, and a Go function as the loss has none; leave it out, and the classifier is fitted to the codes as they are")
	case c.Finetune && r.Binary():
		return configure.Errorf("finetune", "needs gradients, and the step activation has none; leave it out, and the classifier is fitted to the codes as they are")
	}
	return nil
}

// Share is the classifier's part of the run, and of a time budget.
func (p *Plan) Share() (share float64) {
	if p == nil {
		return 0
	}
	if p.softmax != nil {
		share += 2 * p.softmax.share // A stand-in may follow.
	}
	if p.finetune != nil {
		share += finetuneShare
	}
	if p.head != nil {
		share += headShare
	}
	return share
}

// classWeights makes all classes count alike, or is nil if they count by their rows.
func (p *Plan) classWeights() []float32 {
	if !p.balance {
		return nil
	}
	weights, total := make([]float32, len(p.counts)), 0
	for _, count := range p.counts {
		total += count
	}
	for class, count := range p.counts {
		weights[class] = float32(total) / float32(len(p.counts)*max(count, 1))
	}
	return weights
}

// smoothing is that of the labels. If it outweighed a rare class's own rows, it would drown them.
func (p *Plan) smoothing() float32 {
	return labelSmoothing * float32(slices.Min(p.counts)) / float32(slices.Max(p.counts))
}

// A fitted network has a classifier.
type fitted struct {
	net    *network.Network
	params []float32
}

// withClassifier returns an autoencoder with a classifier of zeros after the given head.
func (p *Plan) withClassifier(base *network.Network, params []float32, head []network.Spec) (fitted, error) {
	a := base.Architecture
	if a.Classes, a.Head = len(p.classes), head; head != nil && p.head.images != nil {
		a.Image = p.head.net.Image
	}
	net, err := network.New(a)
	if err != nil {
		return fitted{}, err
	}
	f := fitted{net, kernel.Floats(net.Size)}
	copy(f.params, params)
	return f, nil
}

// Fit adds the classifier to a method's result. stopped is the error with which
// the method ended, if it was cancelled; the result then gets a quick classifier.
func (p *Plan) Fit(run *driver.Run, data *method.Data, result *method.Result, stopped error) (err error) {
	member := &result.Model.Members[0]
	base, err := network.New(member.Architecture)
	if err != nil {
		return err
	}
	// standIn is the same classifier, but has not seen the labels of the tested rows.
	var final, standIn fitted
	test := p.testRows(run, data, result)
	if p.softmax != nil || stopped != nil {
		if final, standIn, err = p.fitSoftmax(run, data, base, member.Parameters, test, stopped); final.net == nil {
			return err
		}
	}
	if p.finetune != nil && err == nil {
		err = p.finetune.fit(run, p, data, result, final)
		standIn, result.Loss = final, descent.NewEvaluator(run.Pool, final.net, p.finetune.loss).Mean(data.Rows, final.params)
	}
	if p.head != nil && err == nil {
		if p.finetune != nil {
			member.Parameters = final.params[:base.Size]
		}
		if final, standIn, err = p.head.fit(run, p, data, base, member.Parameters, test); final.net == nil && run.Cancelled(err) {
			final, standIn, err = p.fitSoftmax(run, data, base, member.Parameters, test, err)
		}
	}
	if err != nil && !run.Cancelled(err) {
		return err
	}
	if member.Architecture, member.Parameters = final.net.Architecture, final.params; err == nil {
		p.noteQuality(run, data, final, standIn, test)
	}
	return err
}
