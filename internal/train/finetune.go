package train

import (
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/optimize"
)

// finetuneSettings belong to every method, and need Config.Finetune.
var finetuneSettings = []optimize.Setting{
	{Name: "finetune-epochs", Help: "passes of --finetune over the labelled rows; raised by default where those are few", Default: 6, Min: 1, Max: 1e6, Whole: true},
	{Name: "finetune-rate", Help: "largest learning rate of --finetune", Default: 3e-3, Max: 1e6},
	{Name: "finetune-weight", Help: "weight of the labels in --finetune, against the reconstruction error at its start", Default: 10, Min: 1e-6, Max: 1e6},
}

const (
	finetuneBatch = 256
	// fewestFinetuneSteps is what a few labelled rows need.
	fewestFinetuneSteps = 400
	labelSmoothing      = 0.1
)

// finetuneShare is the part of the run, and of a time budget, that fine-tuning may take.
func (j *job) finetuneShare() float64 {
	if j.cfg.Finetune {
		return 0.3
	}
	return 0
}

func (j *job) resolveFinetune() error {
	c := &j.cfg
	switch {
	case !c.Finetune:
		for _, s := range finetuneSettings {
			if _, given := c.Set[s.Name]; given {
				return badSetting("set", "%s needs --finetune", s.Name)
			}
		}
		return nil
	case c.Task == anomalyTask:
		return badSetting("finetune", "trains a classifier, and --task anomaly has none")
	case !j.classifies():
		return badSetting("finetune", "needs labels; name their column with --label, or their file with --labels")
	case c.LossFunc != nil:
		return badSetting("finetune", "needs gradients, and a Go function as the loss has none; leave it out, and the classifier is fitted to the codes as they are")
	case j.net.CodeActivation == network.Step:
		return badSetting("finetune", "needs gradients, and the step activation has none; leave it out, and the classifier is fitted to the codes as they are")
	}
	labels, err := j.schema.Labels(j.table)
	labelled, _ := byHavingLabel(labels, allBut(len(labels), nil))
	epochs := finetuneSettings[0]
	epochs.Default = max(epochs.Default, float64(kernel.CeilDiv(fewestFinetuneSteps, kernel.CeilDiv(max(len(labelled), 1), finetuneBatch))))
	j.fillSet(append([]optimize.Setting{epochs}, finetuneSettings...))
	return err
}

func byHavingLabel(labels []int32, rows []int) (labelled, unlabelled []int) {
	for _, row := range rows {
		if labels[row] >= 0 {
			labelled = append(labelled, row)
		} else {
			unlabelled = append(unlabelled, row)
		}
	}
	return labelled, unlabelled
}

// finetune trains the member's encoder and classifier together, in place. The
// decoder learns along, from rows with and without labels, so that it still
// understands the codes. Rows that the method held out stay out.
func (r *run) finetune(member model.Member) error {
	net, err := network.New(member.Architecture)
	if err != nil {
		return err
	}
	labelled, unlabelled := byHavingLabel(r.data.labels, allBut(r.data.rows.Rows, r.heldOut))
	lists := [][]int{labelled}
	if unlabelled != nil {
		lists = append(lists, unlabelled)
	}
	how := r.finetuneRecipe(len(lists))
	steps := int(r.cfg.Set["finetune-epochs"]) * kernel.CeilDiv(len(labelled), finetuneBatch)
	_, err = r.drive(phase{
		name: "fine-tuning", lossName: "cross-entropy", share: r.finetuneShare(), limit: limit{steps, "epochs"}, aside: true,
		result: []any{member.Parameters},
		start: func() (loop, error) {
			feeder := r.newFeeder(r.data, r.key.With(finetuneStream), how.batch, lists...)
			return finetuning{r, newLearner(net, member.Parameters, how, feeder, r.engine())}, nil
		},
	})
	if r.loss = r.trainingLoss(net, member.Parameters); err == nil && !kernel.Finite(r.loss) {
		return errFinetuneDiverged
	}
	r.noteFinetuned(net, member.Parameters)
	return err
}

var errFinetuneDiverged = badSetting("set", "fine-tuning diverged; lower finetune-rate, or scale the data")

func (r *run) finetuneRecipe(sources int) recipe {
	set := r.cfg.Set
	// A reconstruction that is nearly perfect must not silence the labels.
	rowLoss := max(r.loss, 1e-3) * float64(r.net.Inputs)
	regrow, hybrid := set["regrow"]
	return recipe{
		rate: set["finetune-rate"], decay: 0.1, batch: sources * finetuneBatch, shift: r.usefulShift(),
		keepZeros: r.cfg.Sparsity > 0 || hybrid && regrow == 0,
		objective: network.Objective{Loss: r.cfg.loss(), Scale: 1, ClassScale: float32(set["finetune-weight"] * rowLoss), Smoothing: labelSmoothing},
	}
}

// noteFinetuned tells how the model does now on the rows that it has not seen.
func (r *run) noteFinetuned(net *network.Network, params []float32) {
	judge := r.validation
	if r.heldOut != nil {
		judge = r.data.subset(r.heldOut)
	}
	labelled, _ := byHavingLabel(judge.labels, allBut(len(judge.labels), nil))
	if labelled == nil {
		return
	}
	probabilities := kernel.NewMatrix(judge.rows.Rows, net.Classes)
	network.NewPredictor(net, params).Classify(probabilities.Data, encode(r.pool, net, params, judge.rows).Data)
	right := 0.0
	for _, i := range labelled {
		if row := probabilities.Row(i); row[judge.labels[i]] == slices.Max(row) {
			right++
		}
	}
	r.note("accuracy after fine-tuning, on %d rows not trained on: %.1f%%", len(labelled), 100*right/float64(len(labelled)))
}

// finetuning is a learner as a phase. Its result is its latest state.
type finetuning struct {
	run *run
	*learner
}

func (f finetuning) step() (report, error) {
	totals := f.learn(f.run.Step, f.run.spent())
	if !kernel.Finite(totals.Reconstruction + totals.Classification) {
		return report{}, errFinetuneDiverged
	}
	return report{loss: totals.Classification, evaluations: 1, gradients: 1}, nil
}

func (finetuning) finish(bool) (report, error) { return report{}, nil }
