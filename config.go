package evoae

import "github.com/evoae/evoae/internal/train"

// Config says what to train and how. Its zero value works, and its fields are
// the flags of `evoae train` and the keys of a study file:
//
//	method    Method, Task, Population, Set, Seed
//	network   Code, Hidden, Activation, Loss, Tied, Layerwise, Precision, Sparsity, Finetune
//	columns   Scale, Label, Ignore, ID, Missing, NotMissing, Type
//	anomalies Normal, FalseAlarmRate, Validation
//	budget    Evaluations, Generations, Epochs, Time
//	process   Threads, Progress, Checkpoints, CheckpointEvery, Resume
//
// From takes an earlier [*Model] to start from. Only Go can set LossFunc and
// Optimizer. Tied and Layerwise are pointers, as in Tied: new(true), because
// their defaults follow the method.
type Config = train.Config

// Progress is a report from a running training, for Config.Progress.
type Progress = train.Progress

// LossFunc is any Go function as the loss of a gradient-free method. It gets
// all training rows in scaled units, with one network's codes and
// reconstructions, and is called from several goroutines at once.
type LossFunc = train.LossFunc

// SettingError reports a setting that is unknown, out of range or does not apply.
type SettingError = train.SettingError

// Method describes a value of Config.Method, with its keys for Config.Set.
type Method = train.Method

// Setting describes one of a method's own settings.
type Setting = train.Setting

// Methods lists the training methods.
func Methods() []Method { return train.Methods() }

// CheckpointStore keeps the latest checkpoint of one run, for Config.Checkpoints.
type CheckpointStore = train.Store

// CheckpointFile is a [CheckpointStore] in the file that it names. Call its
// Remove method once the finished model is saved.
type CheckpointFile = train.FileStore

// Reasons why [Train] does not go on from a checkpoint.
var (
	// ErrCheckpointExists stops a run without Config.Resume from overwriting an unfinished one.
	ErrCheckpointExists = train.ErrCheckpointExists
	// ErrCheckpointDiffers refuses to resume a run on other data or settings.
	ErrCheckpointDiffers = train.ErrCheckpointDiffers
	// ErrCheckpointDamaged refuses a checkpoint that is cut short or changed.
	ErrCheckpointDamaged = train.ErrCheckpointDamaged
)
