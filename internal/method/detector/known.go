package detector

import (
	"slices"

	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/rows"
)

// A few known anomalies are soon learnt by heart, and others hide among the unlabelled
// rows. So the classifier is the mean of small networks that train briefly, on noisy
// inputs, under a strong weight decay.
const (
	classifiers, classifierUnits = 4, 32
	classifierSteps              = 20 // in a generation
	classifierBatch              = 48 // of each class
	classifierNoise              = 0.2
	classifierRate               = 0.01
	classifierDecay              = 1
)

// A classifier learns to tell known anomalies from a fold's other rows.
type classifier struct {
	inputs   *model.Classifier // without units
	trainers []*descent.Trainer
}

func classifierNetwork(inputs int) (*network.Network, error) {
	hidden := network.Spec{Operation: network.Dense{Units: classifierUnits}, Activation: network.ReLU}
	return network.New(network.Architecture{Inputs: inputs, Encoder: []network.Spec{hidden}, Classes: 2})
}

func newClassifier(engine *kernel.Engine, net *network.Network, others, known anomaly.Points, key random.Key) *classifier {
	c := &classifier{inputs: anomaly.NewClassifier(engine, others)}
	x := slices.Concat(anomaly.ClassifierInputs(engine, c.inputs, others).Data, anomaly.ClassifierInputs(engine, c.inputs, known).Data)
	first, end := others.Units.Rows, others.Units.Rows+known.Units.Rows
	labels := append(make([]int32, first), slices.Repeat([]int32{1}, end-first)...)
	source := rows.Noisy{Source: rows.Of(kernel.View(x, end, net.Inputs), labels), Deviation: classifierNoise}
	for i := range classifiers {
		key := key.With(i)
		c.trainers = append(c.trainers, &descent.Trainer{
			Net: net, Params: initialParameters(net, net.ClassifierLayer, key), Key: key, Source: source,
			Sampler:   rows.Mix(rows.Bootstrap(key.With(0), rows.Range(0, first), classifierBatch), rows.Bootstrap(key.With(1), rows.Range(first, end), classifierBatch)),
			Objective: network.Objective{ClassScale: 1}, Rate: classifierRate, Decay: classifierDecay, Schedule: coolDown,
		})
	}
	return c
}

// part joins the networks side by side into one, whose output is their mean log odds.
func (c *classifier) part() *model.Classifier {
	part, net := *c.inputs, c.trainers[0].Net
	part.Units = classifiers * classifierUnits
	weights := kernel.NewMatrix(net.Inputs, part.Units)
	for i, t := range c.trainers {
		hidden, logits := &net.Layers[0], net.Layers[net.ClassifierLayer].Param(network.Weight).Matrix(t.Params)
		kernel.Copy(weights.ColRange(i*classifierUnits, (i+1)*classifierUnits), hidden.Param(network.Weight).Matrix(t.Params))
		part.Bias = append(part.Bias, hidden.Param(network.Bias).Of(t.Params)...)
		for unit := range classifierUnits {
			part.Output = append(part.Output, (logits.At(unit, 1)-logits.At(unit, 0))/classifiers)
		}
	}
	part.Weights = weights.Data
	return &part
}
