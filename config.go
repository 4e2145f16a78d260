package evoae

import (
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/train"
	"github.com/evoae/evoae/training"
)

// Config says what to train and how. Its zero value works, and its fields are
// the flags of `evoae train` and the keys of a study file. [training.Config]
// documents each of them:
//
//	go doc github.com/evoae/evoae/training.Config
type Config = training.Config

// Progress is a report from a running training; see [training.Progress].
type Progress = training.Progress

// LossFunc is any Go function as the loss of a gradient-free method; see [training.LossFunc].
type LossFunc = training.LossFunc

// RowLoss is any Go function of one row as such a loss; see [training.RowLoss].
type RowLoss = training.RowLoss

// SettingError reports a setting that is unknown, out of range or does not
// apply; see [training.SettingError].
type SettingError = training.SettingError

// Method describes a value of Config.Method; see [training.Method].
type Method = training.Method

// Methods lists the training methods.
func Methods() []Method { return train.Methods() }

// Tasks lists the values of Config.Task, the default first.
func Tasks() []string { return train.Tasks() }

// CheckpointStore keeps the latest checkpoint of one run; see [training.CheckpointStore].
type CheckpointStore = training.CheckpointStore

// CheckpointFile is a [CheckpointStore] in the file that it names; see [training.CheckpointFile].
type CheckpointFile = training.CheckpointFile

// Reasons why [Train] does not go on from a checkpoint.
var (
	// ErrCheckpointExists stops a run without Config.Resume from overwriting an unfinished one.
	ErrCheckpointExists = driver.ErrExists
	// ErrCheckpointDiffers refuses to resume a run on other data or settings.
	ErrCheckpointDiffers = driver.ErrDiffers
	// ErrCheckpointDamaged refuses a checkpoint that is cut short or changed.
	ErrCheckpointDamaged = driver.ErrDamaged
)
