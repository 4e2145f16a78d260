// Package train turns a table into a model. It holds the training methods and
// the one run loop that gives all of them budgets, progress and checkpoints.
package train

import (
	"errors"

	"github.com/evoae/evoae/training"
)

// Config is the public one, with the methods that only evoae itself needs.
type Config training.Config

// Progress is a report from a running training.
type Progress = training.Progress

// SettingError reports a setting that cannot be followed.
type SettingError = training.SettingError

// Store keeps the latest checkpoint of one run.
type Store = training.CheckpointStore

// Reasons why a run does not go on from its Store.
var (
	// ErrCheckpointExists stops a fresh run from overwriting an unfinished one.
	ErrCheckpointExists = errors.New("an unfinished run left this checkpoint: continue it with --resume, or delete it to start afresh")
	// ErrCheckpointDiffers refuses to resume a run on other data or settings.
	ErrCheckpointDiffers = errors.New("the checkpoint belongs to another run")
	// ErrCheckpointDamaged refuses a checkpoint that is cut short or changed.
	ErrCheckpointDamaged = errors.New("the checkpoint is damaged")
)
