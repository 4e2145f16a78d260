package classifier

import (
	"errors"
	"slices"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/minibatch"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/optimize"
)

var (
	finetuneEpochs   = optimize.Setting{Name: "finetune-epochs", Help: "passes of `finetune` over the labelled rows; raised by default where those are few", Default: 6, Min: 1, Max: 1e6, Whole: true}
	finetuneRate     = optimize.Setting{Name: "finetune-rate", Help: "largest learning rate of `finetune`", Default: 3e-3, Max: 1e6}
	finetuneWeight   = optimize.Setting{Name: "finetune-weight", Help: "weight of the labels in `finetune`, against the reconstruction error at its start", Default: 10, Min: 1e-6, Max: 1e6}
	finetuneSettings = []optimize.Setting{finetuneEpochs, finetuneRate, finetuneWeight}
)

const (
	finetuneShare  = 0.3
	finetuneBatch  = 256
	finetuneStream = -6
	labelSmoothing = 0.1
)

type finetunePlan struct {
	epochs, batch int
	rate, weight  float64
	loss          network.Loss
}

func resolveFinetune(r *method.Request, labelled int) *finetunePlan {
	const fewestSteps = 400
	epochs, batch := finetuneEpochs.Default, finetuneBatch
	if r.Schema.Image != nil && len(r.Resolved.Hidden) == 0 { // Convolutions take few images in a step, and long for each.
		epochs, batch = 2, 2*minibatch.ImageBatch(r.Schema.Image)
	}
	epochs = max(epochs, float64(kernel.CeilDiv(fewestSteps, kernel.CeilDiv(max(labelled, 1), batch))))
	p := &finetunePlan{batch: batch, epochs: int(r.ValueOr(finetuneEpochs, epochs)), rate: r.Value(finetuneRate), weight: r.Value(finetuneWeight)}
	_ = p.loss.UnmarshalText([]byte(configure.LossName(r.Resolved))) // The method has chosen the name.
	return p
}

// fit trains a network's encoder and classifier together, in place. The decoder
// learns along, from rows with and without labels, so that it still understands
// the codes. Rows that the method held out stay out.
func (f *finetunePlan) fit(run *driver.Run, p *Plan, data *method.Data, result *method.Result, tuned fitted) error {
	labelled, unlabelled := rows.ByHavingLabel(data.Rows.Labels, rows.AllBut(data.Rows.Len(), result.HeldOut))
	lists := slices.DeleteFunc([][]int{labelled, unlabelled}, func(list []int) bool { return list == nil })
	// A reconstruction that is nearly perfect must not silence the labels.
	rowLoss := max(result.Loss, 1e-3) * float64(tuned.net.Inputs)
	key := run.Key.With(finetuneStream)
	t := &descent.Trainer{
		Net: tuned.net, Params: tuned.params, Key: key, Rate: f.rate, Decay: 0.1, KeepZeros: result.Masked,
		Source: rows.Shifted{Source: data.Rows, Image: p.image, Share: rows.UsefulShift(p.image)}, Sampler: descent.Epochs(key, len(lists)*f.batch, lists...),
		Objective: network.Objective{
			Loss: f.loss, Scale: 1, ClassScale: float32(f.weight * rowLoss), CrossEntropy: network.CrossEntropy{Smoothing: p.smoothing(), ClassWeights: p.classWeights()},
		},
	}
	limit := driver.Limit{Steps: f.epochs * kernel.CeilDiv(max(len(labelled), 1), f.batch), Reason: "epochs"}
	phase := driver.Phase{Name: "fine-tuning", LossName: "cross-entropy", Share: finetuneShare, Limit: limit, Aside: true}
	_, err := descent.Latest(run, phase, descent.Ensemble{Trainers: []*descent.Trainer{t}})
	if errors.Is(err, descent.ErrDiverged) {
		return configure.Errorf("set", "fine-tuning diverged; lower finetune-rate, or scale the data")
	}
	return err
}
