// Package model says what a trained model is, stores it as a safetensors file,
// and runs it on scaled rows.
package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/training"
)

// Model is all that a model file holds. It is plain data; a [Runner] puts it to work.
type Model struct {
	Schema *feature.Schema
	// Members holds one network or a population. The first gives codes,
	// reconstructions and, if it has a classifier, the schema's classes. All of
	// them take part in the anomaly score.
	Members []Member
	// Normal is the class that an anomaly model was trained on, and Anomalous that of its known anomalies.
	Normal, Anomalous string
	// Calibration defines the anomaly score. A model without one cannot score.
	Calibration *Calibration
	// Filler, if not nil, estimates gaps before any network sees them.
	Filler     *Filler
	Regression *Regression
	Extensions Extensions
	Training   training.Summary
}

// Member is one network.
type Member struct {
	Architecture network.Architecture
	Parameters   []float32
}

// Classes returns the names of the classifier's outputs, or nil if there is no classifier.
func (m *Model) Classes() []string {
	if m.Members[0].Architecture.Classes == 0 {
		return nil
	}
	return m.Schema.Classes
}

// Networks checks that the model's parts fit together, and returns the layout of each member.
func (m *Model) Networks() ([]*network.Network, error) {
	if m.Schema == nil || len(m.Members) == 0 {
		return nil, errors.New("a model needs a schema and a network")
	}
	nets := make([]*network.Network, len(m.Members))
	for i, member := range m.Members {
		var err error
		if nets[i], err = member.layOut(m.Schema); err != nil {
			return nil, fmt.Errorf("network %d: %w", i, err)
		}
	}
	if err := checkVectors(m.vectors()); err != nil {
		return nil, err
	}
	if m.Calibration != nil {
		if err := m.Calibration.check(); err != nil {
			return nil, fmt.Errorf("calibration: %w", err)
		}
	}
	for _, e := range m.Extensions {
		if err := e.check(m); err != nil {
			return nil, fmt.Errorf("%s: %w", e.Kind(), err)
		}
	}
	return nets, m.checkImageParts()
}

func (m Member) layOut(schema *feature.Schema) (*network.Network, error) {
	net, err := network.New(m.Architecture)
	switch {
	case err != nil:
		return nil, err
	case net.Inputs != schema.Width():
		return nil, fmt.Errorf("it takes %d values, but the columns make %d", net.Inputs, schema.Width())
	case net.Classes != 0 && net.Classes != len(schema.Classes):
		return nil, fmt.Errorf("it has %d classes, but the labels have %d", net.Classes, len(schema.Classes))
	case net.Size != len(m.Parameters):
		return nil, fmt.Errorf("it has %d parameters, but its layers need %d", len(m.Parameters), net.Size)
	case !allFinite(m.Parameters):
		return nil, errors.New("some of its parameters are not finite")
	}
	return net, nil
}

// A vector is a tensor that is no part of a network.
type vector struct {
	name   string
	values *[]float32
	shape  []int
}

func (m *Model) vectors() (list []vector) {
	if m.Calibration != nil {
		list = m.Calibration.vectors(m)
	}
	if m.Filler != nil {
		list = append(list, m.Filler.vectors(m.Schema.Width())...)
	}
	if m.Regression != nil {
		list = append(list, m.Regression.vectors(m.Schema.Width())...)
	}
	for _, e := range m.Extensions {
		list = append(list, prefixed(e.Kind(), e.vectors(m))...)
	}
	return list
}

func prefixed(prefix string, list []vector) []vector {
	for i := range list {
		list[i].name = prefix + "." + list[i].name
	}
	return list
}

func checkVectors(list []vector) error {
	for _, v := range list {
		if size := product(v.shape); len(*v.values) != size || !allFinite(*v.values) {
			return fmt.Errorf("%s needs %d finite values", v.name, size)
		}
	}
	return nil
}

func product(shape []int) int {
	size := 1
	for _, n := range shape {
		size *= n
	}
	return size
}

func allFinite(values []float32) bool {
	const exponent = 0x7F800000
	return kernel.Finite(kernel.Dot(values, values)) || // which is quicker, but may overflow
		!slices.ContainsFunc(values, func(v float32) bool { return math.Float32bits(v)&exponent == exponent })
}

// Zeros counts the values that are exactly zero.
func Zeros(values []float32) (count int) {
	for _, v := range values {
		if v == 0 {
			count++
		}
	}
	return count
}
