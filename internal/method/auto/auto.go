// Package auto trains one network or a few by AdamW, takes the best on held-out
// rows, and answers with PCA where that is as good.
package auto

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/convnet"
	"github.com/evoae/evoae/internal/method/internal/linear"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

var whitening = optimize.Setting{Name: "whitening", Help: "how far each layer's gradient is whitened, up to 1; small networks default to 0, which is plain AdamW", Default: descent.UsualWhitening, Max: 1}

// Method is auto for the task of compressing.
func Method() method.Method {
	return method.Method{Resolve: resolve, Method: training.Method{
		Name: "auto", Summary: "chooses a network and trains it fast; falls back on PCA where that is as good", Gradient: true,
		Settings: append(minibatch.Settings(minibatch.Rate), whitening),
	}}
}

type plan struct {
	minibatch.Plan
	// finetuned says that the model will change further, and so needs its held-out rows for a threshold.
	finetuned bool
	// linear is the network that can compute PCA, or nil if PCA is no rival.
	linear *network.Network
	// softens says that a start from PCA may get sigmoid outputs: where no rival has them, and not in a checkpoint of format version 1.
	softens bool
}

// resolve trains a large network alone and whitened, for speed. Small ones get
// little data and risk overfitting instead, so they get noise, and two starts are compared.
func resolve(r *method.Request) (method.Plan, error) {
	s, err := minibatch.ResolveBestShape(r, network.Linear)
	if err != nil {
		return nil, err
	}
	if s.Net.Convolutional() {
		return resolveImages(r, s)
	}
	how := minibatch.Recipe{Rate: minibatch.Rate, Shift: minibatch.ChooseShift(r, minibatch.AffordableEpochs(r, s.Net)), Whitening: whitening.Default, Population: 1}
	if !minibatch.Large(s.Net) {
		if how.Noise, err = chooseNoise(r, s.Net); err != nil {
			return nil, err
		}
		how.Whitening, how.Population = 0, 2
	}
	if s.Stacked {
		if how.Population = 1; r.Config.Population > 1 {
			return nil, configure.Errorf("population", "auto trains one network when it goes layer by layer")
		}
	}
	how.Whitening, how.Population = r.ValueOr(whitening, how.Whitening), cmp.Or(r.Config.Population, how.Population)
	r.Resolved.Population = how.Population
	p, err := minibatch.Resolve(r, s, how)
	own := plan{p, r.Config.Finetune, linear.Beside(s.Net), p.Population == 1 && r.Origin != 1}
	r.Note("%s", own.describe())
	return own, err
}

// chooseNoise returns noise that is small beside the data's spread, and beside
// what PCA cannot rebuild.
func chooseNoise(r *method.Request, net *network.Network) (float64, error) {
	const ofSpread, ofResidual = 0.15, 0.5
	sample, err := linear.Sample(r, net.Code())
	if err != nil {
		return 0, err
	}
	spread := math.Sqrt(sample.TotalVariance / float64(net.Inputs))
	residual := math.Sqrt(sample.Residual())
	// Rounding keeps the last bits of the sums out of the settings.
	return scalar.Round(min(ofSpread*spread, ofResidual*residual), 3), nil
}

func (p plan) describe() string {
	networks, steps := "a network", "AdamW"
	if p.Population > 1 {
		networks = fmt.Sprint(p.Population, " networks")
	}
	if p.Whitening > 0 {
		steps = "whitened AdamW"
	}
	widths := strings.ReplaceAll(strings.Trim(fmt.Sprint(p.Net.Hidden), "[]"), " ", "-")
	layers := fmt.Sprintf("%d-%s", p.Net.Inputs, widths)
	if p.Net.Convolutional() {
		layers = convnet.Describe(p.Net)
	}
	text := fmt.Sprintf("training %s of %s with %s units on %s, by %s at a rate of %.2g", networks, layers, p.Net.Activation, p.Loss, steps, p.Rate)
	if p.Budget.Epochs > 0 {
		text += fmt.Sprintf(", for up to %d epochs", p.Budget.Epochs)
	}
	if p.Noise > 0 {
		text += fmt.Sprintf(", with input noise of %.2g", p.Noise)
	}
	if p.Shift > 0 {
		text += fmt.Sprintf(", with %.0f%% of the images moved by a pixel", 100*p.Shift)
	}
	return text
}

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	if p.Stacked {
		return p.FitStack(run, data)
	}
	if p.linear == nil {
		return p.FitAlone(run, data)
	}
	split, trained := minibatch.NewSplit(run, data, p.HeldOut), data.Rows
	if split.HoldsOutMany() {
		trained = trained.Subset(split.Trained)
	}
	components, err := linear.Fit(run, trained, p.Net.Code())
	if err != nil {
		return nil, err
	}
	weighted := split
	if p.Loss == network.MSE && p.Net.Output().Activation == network.Linear {
		weighted = repeatFarRows(run.Pool, split, components)
	}
	trainers, starts := p.trainers(run, weighted, components)
	winner, _, err := descent.Best(run, p.Phase(), trainers, p.Selection(run, weighted, trainers))
	if winner < 0 {
		return nil, err
	}
	if p.beatsPCA(run, split, trainers[winner], starts[winner], components) || !p.admitsPCA() {
		return p.Result(run, data, trainers[winner], split), err
	}
	if p.finetuned {
		run.Note("the network is not clearly better, so fine-tuning starts from PCA")
		return p.Result(run, data, &descent.Trainer{Net: p.linear, Params: p.asPCA(run.Key.With(0), components)}, split), err
	}
	run.Note("the network is not clearly better, so the model is PCA, fitted to all rows")
	result, failure := linear.Result(run, data, p.linear, p.Loss, func(set *rows.Set) ([]float32, error) {
		components, err := linear.Refit(run, set, p.Net.Code())
		if err != nil {
			return nil, err
		}
		return p.asPCA(run.Key.With(0), components), nil
	})
	if failure != nil {
		return nil, failure
	}
	result.Masked = p.Sparsity.Share > 0
	return result, err
}

// admitsPCA reports whether the settings leave room for a network that computes PCA.
func (p plan) admitsPCA() bool {
	fits := p.Sparsity.Share == 0 || 2*p.Net.Inputs*p.Net.Code() <= p.Sparsity.Kept(p.Net)
	return fits && p.Start == nil && p.Loss != network.BCE && p.Net.CodeActivation == network.Linear
}

// asPCA returns parameters for the variant of the network that computes PCA.
func (p plan) asPCA(key random.Key, components *pca.PCA) []float32 {
	net := p.linear
	params := kernel.Floats(net.Size)
	if p.Sparsity.Share == 0 {
		net.Initialise(params, key) // Training can then put the other layers to use.
	}
	linear.Embed(net, params, components)
	return params
}

// trainers start in turn from PCA and from random weights, and each further pair tries another rate.
func (p plan) trainers(run *driver.Run, split minibatch.Split, components *pca.PCA) (trainers []*descent.Trainer, starts []string) {
	rates := []float64{1, 0.5, 2, 0.25}
	for i := range p.Population {
		own, net, start, key := p.Plan, p.Net, "random weights", run.Key.With(i)
		if p.Start != nil {
			start = "the earlier model"
		} else if p.admitsPCA() && p.Sparsity.Share == 0 && i%2 == 0 && !p.Net.Convolutional() {
			own.Start, net, start = p.asPCA(key, components), p.linear, "PCA"
			if p.softens {
				net = linear.Soften(net, own.Start, components)
			}
		}
		own.Rate *= rates[i/2%len(rates)]
		trainers, starts = append(trainers, own.Trainer(run, net, split, key)), append(starts, start)
	}
	return trainers, starts
}

// beatsPCA sets the best network's error beside PCA's, and reports whether it is clearly lower.
func (p plan) beatsPCA(run *driver.Run, split minibatch.Split, best *descent.Trainer, start string, components *pca.PCA) bool {
	validation, where, loss := split.Source, "the training rows, as none is held out", p.Loss
	if split.Validation != nil {
		validation, where = split.Validation, split.Describe()
	}
	if loss == network.BCE {
		loss = network.MSE
	}
	ours := descent.NewEvaluator(run.Pool, best.Net, loss).ByRow(validation, best.Params)
	theirs := descent.NewEvaluator(run.Pool, p.linear, loss).ByRow(validation, p.asPCA(run.Key.With(0), components))
	mean, baseline := stat.Mean(ours, nil), stat.Mean(theirs, nil)
	verdict := fmt.Sprintf("%s on %s: %.4g for the network that started from %s, and %.4g for PCA", loss, where, mean, start, baseline)
	if ratio := mean / baseline; ratio < math.MaxInt16 {
		verdict += fmt.Sprintf("; the network's is %.2f times PCA's", ratio)
	}
	run.Note("%s", verdict)
	return clearlyBetter(ours, theirs)
}

// clearlyBetter reports whether the losses in ours are lower than those in
// theirs, row by row, by more than luck explains.
//
// A few rows often hold most of the error, so the test for luck takes each row's
// difference relative to its own losses. The mean must also fall by a margin
// that shrinks with the number of rows: the network was chosen on these rows,
// and PCA gains from being refitted with them.
func clearlyBetter(ours, theirs []float64) bool {
	const standardErrors, marginRows, mostMargin = 3, 8, 0.5
	contrasts, n := make([]float64, len(ours)), float64(len(ours))
	for i := range ours {
		if sum := ours[i] + theirs[i]; sum > 0 {
			contrasts[i] = (theirs[i] - ours[i]) / sum
		}
	}
	mean, deviation := stat.MeanStdDev(contrasts, nil)
	return mean > standardErrors*stat.StdErr(deviation, n) && stat.Mean(ours, nil) < (1-min(marginRows/n, mostMargin))*stat.Mean(theirs, nil)
}
