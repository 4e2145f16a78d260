package train

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/optimize"
)

// auto trains one network or a few by AdamW on whitened gradients, takes the
// best on held-out rows, and answers with PCA where that is as good.
func auto() *method {
	whitening := optimize.Setting{Name: "whitening", Help: "how far each layer's gradient is whitened, up to 1; small networks default to 0, which is plain AdamW", Default: 0.65, Max: 1}
	return &method{
		name: "auto", summary: "chooses a network and trains it fast; falls back on PCA where that is as good", gradient: true,
		settings: append(descentSettings(1e-2), whitening),
		resolve:  resolveAuto, train: trainAuto,
	}
}

// resolveAuto trains a large network alone, for speed. Small ones risk
// overfitting instead, and leave a core free for a rival.
func resolveAuto(j *job) error {
	if err := j.resolveLayers("linear"); err != nil {
		return err
	}
	c, population := &j.cfg, 1
	if j.net.Size <= smallNetwork {
		noise, err := j.chooseNoise()
		if err != nil {
			return err
		}
		population = 2
		j.fillSet([]optimize.Setting{{Name: "noise", Default: noise}, {Name: "whitening"}})
	}
	if j.stacked() {
		if population = 1; c.Population > 1 {
			return badSetting("population", "auto trains one network when it goes layer by layer")
		}
	}
	c.Population = cmp.Or(c.Population, population)
	j.fillSet([]optimize.Setting{{Name: "shift", Default: j.chooseShift()}})
	return j.resolveDescent()
}

func trainAuto(r *run) ([]model.Member, error) {
	if r.stacked() {
		r.notePlan()
		return r.descendByLayer()
	}
	rows := r.split()
	linear, err := r.fitPCA(rows.trained)
	if err != nil {
		return nil, err
	}
	r.repeatFarRows(&rows, linear)
	r.notePlan()
	best, err := r.descend(rows, r.nominate(linear))
	if best == nil {
		return nil, err
	}
	if !r.yieldsToPCA(best, r.pcaCandidate(linear), rows) {
		return r.deliver(best, rows.heldOut), err
	}
	linear, failure := r.fitPCA(nil)
	if failure != nil {
		return nil, failure
	}
	return r.deliver(r.pcaCandidate(linear), nil), err
}

// admitsPCA reports whether the settings leave room for a network that computes PCA.
func (r *run) admitsPCA() bool {
	fits := r.cfg.Sparsity == 0 || 2*r.net.Inputs*r.net.Code() <= r.keptWeights(r.net)
	return fits && r.from == nil && r.cfg.loss() != network.BCE && r.net.CodeActivation == network.Linear
}

// nominate returns the candidates. They start in turn from PCA and from random
// weights, and each further pair tries another rate.
func (r *run) nominate(linear *pca.PCA) []*candidate {
	rates := []float64{1, 0.5, 2, 0.25}
	candidates := make([]*candidate, r.cfg.Population)
	for i := range candidates {
		c := &candidate{name: "random weights", net: r.net, recipe: r.recipe(), key: r.key.With(i)}
		c.recipe.rate *= rates[i/2%len(rates)]
		switch {
		case r.admitsPCA() && r.cfg.Sparsity == 0 && i%2 == 0:
			c.name, c.net = "PCA", besidePCA(r.net)
			c.params = kernel.Floats(c.net.Size)
			drawWeights(c.net, c.params, c.key)
			c.startAtPCA(linear)
		case r.from != nil:
			c.name = "the earlier model"
			fallthrough
		default:
			c.start(r)
		}
		candidates[i] = c
	}
	return candidates
}

func (r *run) notePlan() {
	c := &r.cfg
	networks := "a network"
	if c.Population > 1 {
		networks = fmt.Sprint(c.Population, " networks")
	}
	method := "AdamW"
	if c.Set["whitening"] > 0 {
		method = "whitened AdamW"
	}
	widths := strings.ReplaceAll(strings.Trim(fmt.Sprint(c.Hidden), "[]"), " ", "-")
	plan := fmt.Sprintf("training %s of %d-%s with %s units on %s, by %s at a rate of %.2g", networks, r.net.Inputs, widths, r.net.Activation, c.Loss, method, c.Set["rate"])
	if c.Epochs > 0 {
		plan += fmt.Sprintf(", for up to %d epochs", c.Epochs)
	}
	if noise := c.Set["noise"]; noise > 0 {
		plan += fmt.Sprintf(", with input noise of %.2g", noise)
	}
	if shift := c.Set["shift"]; shift > 0 {
		plan += fmt.Sprintf(", with %.0f%% of the images moved by a pixel", 100*shift)
	}
	r.note("%s", plan)
}

// yieldsToPCA sets the best network's error beside PCA's, and reports whether PCA should take its place.
func (r *run) yieldsToPCA(best, linear *candidate, rows split) bool {
	judge, where := rows.judge, rows.describe()
	if !rows.judged() {
		judge, where = r.data.rows, "the training rows, as none is held out"
	}
	loss := r.cfg.loss()
	if loss == network.BCE {
		loss = network.MSE
	}
	ours, theirs := r.rowLosses(best, loss, judge), r.rowLosses(linear, loss, judge)
	mean, baseline := stat.Mean(ours, nil), stat.Mean(theirs, nil)
	verdict := fmt.Sprintf("%s on %s: %.4g for the network that started from %s, and %.4g for PCA", loss, where, mean, best.name, baseline)
	if ratio := mean / baseline; ratio < math.MaxInt16 {
		verdict += fmt.Sprintf("; the network's is %.2f times PCA's", ratio)
	}
	r.note("%s", verdict)
	if !r.admitsPCA() || clearlyBetter(ours, theirs) {
		return false
	}
	r.note("the network is not clearly better, so the model is PCA, fitted to all rows")
	return true
}
