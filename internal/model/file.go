package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
)

// The keys of the metadata. Each value is JSON, but for the two classes.
const (
	schemaKey       = "schema"
	architectureKey = "architecture"
	trainingKey     = "training"
	calibrationKey  = "calibration"
	extensionsKey   = "extensions"
	normalKey       = "normal"
	anomalousKey    = "anomalous"
)

func memberPrefix(i int) string { return fmt.Sprintf("member.%d.", i) }

// WriteTo writes the model file. Equal models give equal bytes.
func (m *Model) WriteTo(w io.Writer) (int64, error) {
	nets, err := m.Networks()
	if err != nil {
		return 0, err
	}
	a := &archive{metadata: map[string]string{}, tensors: map[string]*tensor{}}
	architectures := make([]network.Architecture, len(nets))
	for i, net := range nets {
		architectures[i] = net.Architecture
		for _, s := range slots(memberPrefix(i), net) {
			a.putSlot(s, m.Members[i].Parameters)
		}
	}
	fields := map[string]any{schemaKey: storeSchema(m.Schema, slices.ContainsFunc(nets, (*network.Network).Convolutional)), architectureKey: architectures, trainingKey: m.Training}
	if m.Calibration != nil {
		fields[calibrationKey] = m.Calibration
	}
	if m.Extensions != nil {
		fields[extensionsKey] = m.Extensions
	}
	for _, v := range m.vectors() {
		a.putFloats(v.name, *v.values, v.shape...)
	}
	for key, field := range fields {
		text, err := json.Marshal(field)
		if err != nil {
			return 0, fmt.Errorf("storing the model's %s: %w", key, err)
		}
		a.metadata[key] = string(text)
	}
	for key, class := range map[string]string{normalKey: m.Normal, anomalousKey: m.Anomalous} {
		if class != "" {
			a.metadata[key] = class
		}
	}
	return a.writeTo(w)
}

// Read reads a model file. An error that is the file's fault wraps
// [ErrNotModel], [ErrDamaged] or [ErrNewer].
func Read(r io.Reader) (*Model, error) {
	a, err := readArchive(r)
	if err != nil {
		return nil, err
	}
	m := &Model{Normal: a.metadata[normalKey], Anomalous: a.metadata[anomalousKey]}
	if m.Schema, err = readSchema(a.metadata[schemaKey]); err != nil {
		return nil, damaged("its %s: %v", schemaKey, err)
	}
	if err := a.decode(trainingKey, &m.Training); err != nil {
		return nil, err
	}
	if m.Members, err = a.members(); err != nil {
		return nil, err
	}
	if err := a.readOptionalParts(m); err != nil {
		return nil, err
	}
	if _, err := m.Networks(); err != nil {
		return nil, damaged("%v", err)
	}
	return m, nil
}

func (a *archive) decode(key string, into any) error {
	err := json.Unmarshal([]byte(a.metadata[key]), into)
	if err != nil && !errors.Is(err, ErrNewer) {
		return damaged("its %s: %v", key, err)
	}
	return err
}

func (a *archive) members() ([]Member, error) {
	var architectures []network.Architecture
	if err := a.decode(architectureKey, &architectures); err != nil {
		return nil, err
	}
	var members []Member
	for i, architecture := range architectures {
		net, err := network.New(architecture)
		if err != nil {
			return nil, damaged("network %d: %v", i, err)
		}
		params, err := a.parameters(slots(memberPrefix(i), net), net.Size)
		if err != nil {
			return nil, err
		}
		members = append(members, Member{architecture, params})
	}
	return members, nil
}

// parameters finds every tensor before it takes the memory that the architecture claims.
func (a *archive) parameters(list []slot, size int) ([]float32, error) {
	found := make([]stored, len(list))
	for i, s := range list {
		var err error
		if found[i], err = a.findSlot(s); err != nil {
			return nil, err
		}
	}
	params := kernel.Floats(size)
	for i, s := range list {
		found[i].unpack(s.span.Of(params))
	}
	return params, nil
}

func (a *archive) readOptionalParts(m *Model) (err error) {
	if _, ok := a.metadata[calibrationKey]; ok {
		m.Calibration = &Calibration{}
		if err := a.decode(calibrationKey, m.Calibration); err != nil {
			return err
		}
	}
	if _, ok := a.metadata[extensionsKey]; ok {
		if err := a.decode(extensionsKey, &m.Extensions); err != nil {
			return err
		}
	}
	if basis := a.tensors[basisTensor]; basis != nil && len(basis.Shape) == 2 {
		m.Filler = &Filler{Rank: basis.Shape[1]}
		defer m.Filler.prepare()
	}
	if a.tensors[regressionTensor] != nil {
		m.Regression = &Regression{}
	}
	for _, v := range m.vectors() {
		if *v.values, err = a.floats(v.name, v.shape...); err != nil {
			return err
		}
	}
	return nil
}
