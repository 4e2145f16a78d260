package evoae

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

// Description is what `evoae inspect` shows of a model.
type Description struct {
	// Inputs is the width of a scaled row, and Code that of a code.
	Inputs int  `json:"inputs"`
	Code   int  `json:"code"`
	Tied   bool `json:"tied"`
	// Bytes, if above zero, is the size that a code's values are packed into, by a search of that Effort.
	Bytes  int `json:"bytes,omitempty"`
	Effort int `json:"effort,omitempty"`
	// Members is the number of networks: one, or an anomaly model's population.
	Members int `json:"members"`
	// Parameters, Weights and ZeroWeights count over all members. Tied weights
	// count once, and biases are parameters but not weights.
	Parameters  int              `json:"parameters"`
	Weights     int              `json:"weights"`
	ZeroWeights int              `json:"zero_weights"`
	Layers      []Layer          `json:"layers"`
	Columns     []feature.Column `json:"columns"`
	Classes     []string         `json:"classes,omitempty"`
	// Normal is the class that an anomaly model was trained on, and Anomalous that of its known anomalies.
	Normal      string       `json:"normal,omitempty"`
	Anomalous   string       `json:"anomalous,omitempty"`
	Calibration *Calibration `json:"calibration,omitempty"`
	Series      *Series      `json:"series,omitempty"`
	Training    Training     `json:"training"`
}

// Layer describes one layer of one member.
type Layer struct {
	Member     int    `json:"member"`
	Name       string `json:"name"`
	Operation  string `json:"operation"`
	Inputs     int    `json:"inputs"`
	Outputs    int    `json:"outputs"`
	Activation string `json:"activation"`
	// Tied marks a decoder layer that uses an encoder layer's weights, which are counted there.
	Tied bool `json:"tied,omitempty"`
	// Weights and ZeroWeights include those of a linear bypass into the layer.
	Weights     int `json:"weights"`
	ZeroWeights int `json:"zero_weights"`
	// Density is the share of the weights that the layer uses that are not zero.
	Density float64 `json:"density"`
	// Bytes is the layer's room in the file, and Sparse says that its zeros are left out there.
	Bytes  int  `json:"bytes"`
	Sparse bool `json:"sparse"`
}

// Calibration says what the tail probabilities rest on.
type Calibration struct {
	// Source is "held-out", "time-block", "latest" or "validation". It is "training" if the
	// method trained on every row; new rows are then flagged more often than stated.
	Source string `json:"source"`
	Rows   int    `json:"rows"`
	// Threshold is the score from which rows are flagged at the stored FalseAlarmRate.
	FalseAlarmRate float64 `json:"false_alarm_rate"`
	Threshold      float64 `json:"threshold"`
	// Checks names the ways in which an anomaly model finds a row unusual.
	Checks []string `json:"checks,omitempty"`
}

// Training records how a model was made: its method, settings, work and learning
// curve; see [training.Summary].
type Training = training.Summary

// CurvePoint is one point of a learning curve; see [training.CurvePoint].
type CurvePoint = training.CurvePoint

// Describe returns the model's description.
func (m *Model) Describe() Description {
	data, nets := m.data(), m.runner().Networks()
	d := Description{
		Inputs: nets[0].Inputs, Code: nets[0].Code(), Tied: nets[0].Tied, Members: len(nets), Bytes: m.runner().Bytes(), Effort: m.runner().Effort(),
		Columns: slices.Clone(data.Schema.Columns), Classes: slices.Clone(data.Classes()), Normal: data.Normal, Anomalous: data.Anomalous,
		Series: describeSeries(m.series()), Training: data.Training,
	}
	for i := range d.Columns {
		d.Columns[i].Categories = slices.Clone(d.Columns[i].Categories)
	}
	t := &d.Training
	t.Settings, t.Notes, t.Curve = slices.Clone(t.Settings), slices.Clone(t.Notes), slices.Clone(t.Curve)
	for i, net := range nets {
		d.Parameters += net.Size
		for _, layer := range net.Layers {
			l := describeLayer(i, layer, net.ShapeOf(layer.From[0]).Size(), data.Members[i].Parameters)
			d.Layers, d.Weights, d.ZeroWeights = append(d.Layers, l), d.Weights+l.Weights, d.ZeroWeights+l.ZeroWeights
		}
	}
	if c := data.Calibration; c != nil {
		d.Calibration = &Calibration{c.Source, c.Rows, c.FalseAlarmRate, anomaly.Threshold(&c.Tail, c.FalseAlarmRate), nil}
		for i := 0; c.Detector != nil && i < len(c.Detector.Checks); i++ {
			d.Calibration.Checks = append(d.Calibration.Checks, c.Detector.Checks[i].Name)
		}
	}
	return d
}

func describeLayer(member int, layer network.Layer, inputs int, params []float32) Layer {
	l := Layer{Member: member, Name: layer.Name, Operation: network.OperationName(layer.Operation), Inputs: inputs, Outputs: layer.Width(), Activation: layer.Activation.String()}
	if layer.Name == "classifier" {
		l.Activation = "softmax"
	}
	var used, usedZeros int
	for _, p := range layer.Op.Params() {
		if p.Role == network.Bias {
			l.Bytes += 4 * p.Len
			continue
		}
		weights := p.Of(params)
		zeros := model.Zeros(weights)
		used, usedZeros, l.Tied = used+len(weights), usedZeros+zeros, l.Tied || p.Borrowed
		if !p.Borrowed {
			l.Weights, l.ZeroWeights = l.Weights+len(weights), l.ZeroWeights+zeros
			l.Bytes, l.Sparse = l.Bytes+model.StoredBytes(weights), l.Sparse || model.StoredSparse(weights)
		}
	}
	l.Density = 1 - float64(usedZeros)/float64(max(used, 1))
	return l
}
