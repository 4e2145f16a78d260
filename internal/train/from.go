package train

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
)

// readFrom takes over the earlier model and its schema.
func (j *job) readFrom() error {
	var file bytes.Buffer
	_, err := j.cfg.From.WriteTo(&file)
	j.fromDigest = fmt.Sprintf("%x", sha256.Sum256(file.Bytes()))
	if err == nil {
		j.from, err = model.Read(&file)
	}
	if err != nil {
		return fmt.Errorf("the model to start from: %w", err)
	}
	// Repeating the earlier command line is fine; changing how columns are read is not.
	given := j.cfg.Values()
	for _, name := range []string{"scale", "ignore", "id", "missing", "not-missing", "type"} {
		if value := given[name]; value != "" && value != j.fromSetting(name) && (name != "scale" || value != j.from.Schema.Scale) {
			return badSetting(name, "the model of --from decides how columns are read and scaled; leave --%s out", name)
		}
	}
	j.schema, err = j.from.Schema.WithLabels(j.table, j.cfg.Label)
	return err
}

// fromSetting returns one of the earlier model's training settings, or "".
func (j *job) fromSetting(name string) string {
	var settings map[string]string
	_ = json.Unmarshal(j.from.Training.Settings, &settings) // A model need not have any.
	return settings[name]
}

// inheritArchitecture returns the earlier model's network without its
// classifier, and refuses settings that contradict it.
func (j *job) inheritArchitecture() (network.Architecture, error) {
	c, a := &j.cfg, j.from.Members[0].Architecture
	differs := func(name string, value any) (network.Architecture, error) {
		return a, badSetting(name, "the model of --from has %v, and its network cannot change; leave --%s out", value, name)
	}
	switch {
	case len(c.Hidden) > 0 && !slices.Equal(c.Hidden, a.Hidden):
		return differs("hidden", a.Hidden)
	case c.Code > 0 && c.Code != a.Code():
		return differs("code", a.Code())
	case c.Tied != nil && *c.Tied != a.Tied:
		return differs("tied", fmt.Sprint("tied=", a.Tied))
	case c.Activation != "" && c.Activation != a.Activation.String() && c.Activation != a.CodeActivation.String():
		return differs("activation", a.Activation)
	case j.method.gradient && (a.CodeActivation == network.Step || a.Activation == network.Step):
		return a, j.method.refuseStep()
	}
	if members := len(j.from.Members); members > 1 {
		j.choose("the earlier model has %d networks; training goes on from the first", members)
	}
	if a.Classes > 0 && !j.classifies() {
		j.choose("the earlier model's classifier is left out, because these rows have no labels to fit it to the new codes")
	}
	a.Classes = 0
	return a, nil
}

// inheritedParameters returns the earlier model's parameters for j.net.
func (j *job) inheritedParameters() []float32 { return j.from.Members[0].Parameters[:j.net.Size] }
