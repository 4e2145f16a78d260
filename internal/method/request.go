package method

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/memory"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/optimize"
	"github.com/evoae/evoae/training"
)

// A Request is what a Method resolves: the settings, and what is known of the data.
type Request struct {
	// Config is as the user gave it, and is only read.
	Config *training.Config
	// Resolved starts as a copy of it and records each choice, for the user and
	// for checkpoints. A Plan does not read it back.
	Resolved *training.Config
	// Notes tells the user why.
	Notes []string

	Table, Validation *feature.Table
	Schema            *feature.Schema
	// Reserved is nil, or rows that only set the anomaly threshold, chosen as ReservedBy says.
	Reserved   *feature.Table
	ReservedBy string
	// Origin is the checkpoint format in which a resumed run began, or 0. Such a run keeps its rows and networks.
	Origin int
	// From is Config.From as a model, or nil.
	From *model.Model
	// Classes is the number of the classifier's outputs, or 0 if there will be none.
	Classes int
}

// Given reports whether the user has set s.
func (r *Request) Given(s optimize.Setting) bool {
	_, given := r.Config.Set[s.Name]
	return given
}

// Value returns and records the value of s: the user's, or else its default.
func (r *Request) Value(s optimize.Setting) float64 { return r.ValueOr(s, s.Default) }

// ValueOr is Value with a default that follows from the data.
func (r *Request) ValueOr(s optimize.Setting, value float64) float64 {
	if r.Given(s) {
		value = r.Config.Set[s.Name]
	}
	r.Resolved.Set[s.Name] = value
	return value
}

// Budget returns and records the user's budget, or the fallback if there is none.
func (r *Request) Budget(fallback driver.Budget) driver.Budget {
	c := r.Config
	budget := driver.Budget{Evaluations: c.Evaluations, Generations: c.Generations, Epochs: c.Epochs, Time: c.Time}
	if budget == (driver.Budget{}) {
		budget = fallback
	}
	r.Resolved.Evaluations, r.Resolved.Generations, r.Resolved.Epochs = budget.Evaluations, budget.Generations, budget.Epochs
	return budget
}

// Note tells the user of a choice, and keeps that in the model.
func (r *Request) Note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Binary reports whether the network has step units, through which no gradient passes.
func (r *Request) Binary() bool {
	return r.Config.Activation == "step" || r.From != nil && slices.ContainsFunc(r.From.Members, func(m model.Member) bool {
		return m.Architecture.CodeActivation == network.Step || m.Architecture.Activation == network.Step
	})
}

// FromSetting returns one of the earlier model's training settings, or "".
func (r *Request) FromSetting(name string) string {
	var settings map[string]string
	_ = json.Unmarshal(r.From.Training.Settings, &settings) // A model need not have any.
	return settings[name]
}

// DataBytes is the size of all training rows as floats.
func (r *Request) DataBytes() float64 { return 4 * float64(r.Table.Len()) * float64(r.Schema.Width()) }

// CheckMemory refuses to train networks of a size that need so many bytes, if
// those do not fit beside the table, its scaled rows, and the finished model while it is saved.
func (r *Request) CheckMemory(bytes float64, parameters int) error {
	const savedCopies = 5 // its parameters, a checkpoint's, a predictor's and the file's two
	err := memory.CheckMore(int64(min(bytes+min(r.DataBytes(), 4*rows.HeldValues)+savedCopies*4*float64(parameters), 1<<62)))
	data := fmt.Sprintf("on %d rows of %d values", r.Table.Len(), r.Schema.Width())
	switch population := r.Resolved.Population; {
	case err == nil:
		return nil
	case population > 1:
		return fmt.Errorf("training a population of %d networks with %d parameters each %s %w; lower `population` or `hidden`, or use fewer rows", population, parameters, data, err)
	}
	return fmt.Errorf("training a network with %d parameters %s %w; lower `hidden`, or use fewer rows or columns", parameters, data, err)
}
