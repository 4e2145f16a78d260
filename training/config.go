// Package training declares what goes into a training run and what comes out
// beside the model: its [Config], [Progress], checkpoints and [Summary].
//
// Package evoae does the training, and has an alias of each type here. So a
// program need not import this package; it is where the fields are documented.
package training

import (
	"io"
	"time"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/optimize"
)

// Config says what to train and how. The zero value of every field means
// "choose for me". A field with a setting tag is also a flag of `evoae train`
// and a key of a study file, under that name. A setting that does not apply to
// the task or the method is a [SettingError].
type Config struct {
	// Task is "compress", the default, "anomaly", "series", "fill" or "denoise".
	Task string `setting:"task" value:"NAME" help:"what for"`
	// Method is the Name of a [Method], as evoae.Methods lists them. The default is "auto".
	Method string `setting:"method" value:"NAME" help:"how to train"`

	// Code is the number of values that a row is reduced to.
	Code int `setting:"code" value:"K" positive:"true" help:"values in a row's code"`
	// Bytes, if above zero, makes the code exactly so many bytes. Code is then the number of values that they stand for.
	Bytes int `setting:"bytes" value:"N" positive:"true" task:"compress" help:"make the code exactly N bytes"`
	// Network is "dense" or "conv". With "auto", the default, the method auto
	// takes a convolutional network for images where that is better.
	Network string `setting:"network" choices:"auto,dense,conv" help:"kind of network; auto takes convolutions where they suit the images"`
	// Hidden lists every encoder width, ending with the code. The decoder mirrors it.
	Hidden []int `setting:"hidden" value:"W,W,..." help:"every encoder width, ending with the code; the decoder mirrors it"`
	// Activation is the function of the hidden layers: "sigmoid", "tanh", "relu", "silu",
	// "linear" or "step". The last gives binary codes, which only gradient-free methods can train.
	Activation string `setting:"activation" choices:"sigmoid,tanh,relu,silu,linear,step" help:"function of the hidden layers; step gives binary codes"`
	// Loss is what the method minimises: "mse", "mae" or "bce".
	Loss string `setting:"loss" choices:"mse,mae,bce" help:"what the method minimises"`
	// Tied makes each decoder layer use its encoder layer's weights, transposed.
	// Its default follows the method, so it is a pointer, as in Tied: new(true).
	Tied *bool `setting:"tied" help:"share each encoder layer's weights with the decoder"`
	// Layerwise trains one layer at a time, each on the codes of the one before.
	// Its default follows the method too.
	Layerwise *bool `setting:"layerwise" help:"train one layer at a time, each on the codes of the one before"`
	// Precision is "f32", or "auto", which trains on 16-bit products where the processor is faster on those.
	Precision string `setting:"precision" choices:"auto,f32" help:"arithmetic of the matrix products while training; auto takes 16 bits where that is faster"`
	// Sparsity is the least share of weights that end exactly zero.
	Sparsity float64 `setting:"sparsity" value:"SHARE" help:"share of weights that end exactly zero, such as 0.9"`
	// Finetune ends by training encoder and classifier together. It needs labels.
	Finetune bool `setting:"finetune" help:"also train the codes to tell the classes apart"`
	// Balance makes all classes count alike in the classifier, however many rows each has.
	Balance bool `setting:"balance" help:"weigh the classifier's classes equally"`

	// Scale is "auto", "standard", "minmax", "none" or a number to divide by.
	Scale string `setting:"scale" value:"HOW" help:"auto, standard, minmax, none or a divisor"`
	// Label is the column of classes, by name or 1-based position. It adds a
	// classifier and is never an input.
	Label string `setting:"label" value:"COL" help:"column of classes; adds a classifier"`
	// Ignore lists columns to leave out.
	Ignore []string `setting:"ignore" value:"COLS" help:"columns to leave out"`
	// ID lists columns that are carried through to outputs and are never inputs.
	ID []string `setting:"id" value:"COLS" help:"columns to carry through to every output"`
	// Missing lists further cell values that mean "missing".
	Missing []string `setting:"missing" value:"VALUE" help:"a further value that marks a gap; repeat for more"`
	// NotMissing lists values that look like markers of gaps but are real.
	NotMissing []string `setting:"not-missing" value:"VALUE" help:"a value that looks like a marker of gaps but is real"`
	// Type overrides the guess of what a column holds. Each entry is COLUMN=KIND.
	Type []string `setting:"type" value:"COL=KIND" help:"what a column holds: number (log or linear for one on that scale), category, boolean, date, id or text"`

	// Normal is the class that an anomaly model trains and calibrates on.
	Normal string `setting:"normal" value:"CLASS" task:"anomaly" help:"the label of normal rows"`
	// Anomalous is the class of known anomalies. All other rows are unlabelled or normal.
	Anomalous string `setting:"anomalous" value:"CLASS" task:"anomaly" help:"the label of known anomalies"`
	// FalseAlarmRate is the share of normal rows that the stored threshold flags, 0.01 by default and 0.001 for a series.
	FalseAlarmRate float64 `setting:"false-alarm-rate" value:"SHARE" positive:"true" task:"compress anomaly series" help:"share of normal rows to flag (default 0.01; for a series 0.001)"`
	// Window is the number of rows that a series model sees at once. By default it has several lengths.
	Window int `setting:"window" value:"N" positive:"true" task:"series" help:"rows seen at once (default several lengths)"`
	// Group is the column that tells several series apart, such as a machine's name.
	Group string `setting:"group" value:"COL" task:"series" help:"column that tells series apart, such as a machine's name"`

	// Evaluations, Generations, Epochs and Time are the budget; the first to
	// run out ends training. Generations count per layer when training layer by
	// layer. Only a time budget makes the result depend on the machine's speed.
	Evaluations int           `setting:"evaluations" value:"N" positive:"true" help:"budget of networks scored; the first budget to run out ends training"`
	Generations int           `setting:"generations" value:"N" positive:"true" help:"budget of generations, per layer when training layer by layer"`
	Epochs      int           `setting:"epochs" value:"N" positive:"true" help:"budget of passes over the rows"`
	Time        time.Duration `setting:"time" value:"DURATION" positive:"true" help:"budget of time, such as 30s or 5m"`

	// Population is the number of networks that evolve together.
	Population int `setting:"population" value:"N" positive:"true" help:"networks that evolve together"`
	// Set holds the method's own settings, as [Method] lists them.
	Set map[string]float64 `setting:"set" value:"KEY=VALUE" help:"one of the method's own settings; repeat for more"`
	// Seed fixes every random choice. Zero is a seed like any other.
	Seed uint64 `setting:"seed" value:"N" help:"seed of every random choice"`

	// Threads is the number of threads to use. It never changes the result.
	Threads int `setting:"threads" value:"N" help:"threads to use (default all); never changes the result" run:"true"`
	// Resume continues from the checkpoint in Checkpoints, if there is one.
	Resume bool `setting:"resume" help:"continue an unfinished run from its checkpoint" run:"true"`
	// CheckpointEvery is the time between checkpoints, 30 seconds by default.
	CheckpointEvery time.Duration `setting:"checkpoint-every" value:"DURATION" help:"time between checkpoints (default 30s)" run:"true"`
	// Checkpoints keeps the state of an unfinished run. Without it none is kept.
	Checkpoints CheckpointStore

	// From is an earlier *evoae.Model, whose schema and weights the run starts from.
	From io.WriterTo
	// Validation holds rows that are not trained on. They take the place of
	// held-out rows in early stopping and in calibrating anomaly scores.
	Validation *feature.Table
	// Optimizer is a gradient-free method of your own. It takes the place of
	// Method, and gets the same parallel scoring and checkpoints.
	Optimizer *optimize.Method
	// LossFunc replaces Loss with any function, for gradient-free methods.
	LossFunc LossFunc
	// RowLoss replaces Loss with the mean of any function of one row, for gradient-free methods.
	RowLoss RowLoss
	// Progress is called from the training goroutine, at most some twenty times
	// a second, at the end of each phase, and for every note.
	Progress func(Progress)
}

// LossFunc gives the loss of one network; lower is better and NaN ranks last.
// It receives all training rows in scaled units, with their codes and
// reconstructions. It is called from several goroutines at once, and must
// neither change nor keep its arguments.
type LossFunc func(rows, codes, reconstructions [][]float32) float64

// RowLoss gives the loss of one row in scaled units, from the row, its code and
// its reconstruction. It is called as a [LossFunc] is.
type RowLoss func(row, code, reconstruction []float32) float64

// Progress is a report from a running training.
type Progress struct {
	// Note, when not empty, is a sentence for the user, such as a choice that
	// was made. The other fields are then unset.
	Note string

	// Phase names the present part of the run, such as "layer 2 of 4".
	Phase string
	// Done is the share of the whole run that is finished, from 0 to 1.
	Done float64
	// Step counts the phase's finished generations or gradient steps.
	Step int
	// Loss is the phase's training loss, of the kind that LossName names.
	Loss     float64
	LossName string
	// Evaluations counts the networks scored so far, and Gradients the
	// gradients computed, each on one batch of rows.
	Evaluations, Gradients int64
	// Elapsed is the training time so far, that before a resume included.
	Elapsed time.Duration
}

// SettingError reports a setting that is unknown, out of range or does not
// apply. The caller has to change the request; trying again cannot help.
type SettingError struct {
	// Setting is the name of the flag or key at fault.
	Setting string
	// Reason says what is wrong with it.
	Reason string
}

func (e *SettingError) Error() string { return e.Setting + ": " + e.Reason }
