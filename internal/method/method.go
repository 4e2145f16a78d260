// Package method is the contract between the training pipeline and the methods
// and tasks, each of which is a package below this one.
package method

import (
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/training"
)

// A Method turns settings into a Plan.
type Method struct {
	training.Method
	// Resolve chooses what the request leaves open, and refuses what cannot work,
	// be it for lack of memory. It allocates nothing large. Resolving a resolved
	// Config must change nothing.
	Resolve func(*Request) (Plan, error)
	// CustomLoss says that a Go function may be the loss.
	CustomLoss bool
	// Calibrates says that the method itself keeps rows back for the anomaly threshold.
	Calibrates bool
}

// A Plan is typed, resolved settings, which never change.
type Plan interface {
	// Fit trains. After a cancellation it returns the best so far, if there is any, with the error.
	Fit(*driver.Run, *Data) (*Result, error)
}

// A Task is what a model is for.
type Task struct {
	Name string
	// Setting, if not empty, makes this the variant of the task that applies where that setting is given.
	Setting string
	// Auto is what the method auto does for the task.
	Auto Method
	// OnlyAuto refuses the other methods.
	OnlyAuto bool
	// Classifies says that labels add a classifier.
	Classifies bool
	// TableScale, if not empty, is what the scale auto means for rows that are not images.
	TableScale string
	// CodeApart says that the hidden widths are those of another network than the one that gives the code.
	CodeApart bool

	// The steps below may be nil. Select narrows the request's table before its
	// schema is fitted, and Reserve takes rows from it afterwards. Finish follows calibration.
	Select  func(*Request) error
	Reserve func(*Request, Method) error
	Finish  func(*driver.Run, *Data, *Result)
}

// Data is the scaled rows of a run.
type Data struct {
	Rows *rows.Set
	// Copies must stay together in every split of Rows.
	Copies func() rows.Copies
	// Validation is nil, or takes the place of held-out rows.
	Validation *rows.Set
	// Filler has estimated the gaps of both.
	Filler *model.Filler
}

// A Result is what a Plan has trained.
type Result struct {
	// Model holds the members, and any further parts. The pipeline adds the schema
	// and the summary, and the calibration and the filler unless they are set.
	Model model.Model
	// Loss is the training loss.
	Loss float64
	// HeldOut lists the rows that the model has never learnt from.
	HeldOut []int
	// Evidence is what else the method has for calibrating anomaly scores.
	Evidence anomaly.Evidence
	// Masked says that weights of zero are missing connections, which later training must keep.
	Masked bool
}

// NewResult returns the result that is one network.
func NewResult(net *network.Network, params []float32, loss float64) *Result {
	return &Result{Model: model.Model{Members: []model.Member{{Architecture: net.Architecture, Parameters: params}}}, Loss: loss}
}
