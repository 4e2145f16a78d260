package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/cli/terminal"
)

// dataHelp ends the help of the commands that read DATA.
const dataHelp = `

DATA is a table (CSV, TSV, JSON Lines, Parquet, xlsx), an array (npy, npz, IDX), a
folder of images or of Parquet files, "-" for standard input, or a name from
"evoae data list". Several files are read as one.`

// input is the data that a command reads, with the flags that say how.
type input struct {
	paths    []string
	options  dataset.Options
	progress *terminal.Progress
}

// addFormatFlags adds the flags that override what a reader guesses about a table.
func (in *input) addFormatFlags(cmd *cobra.Command) {
	addWordFlag(cmd, &in.options.Header, "header", "WORD", "whether the first row names the columns", "auto", "yes", "no")
	addWordFlag(cmd, &in.options.Delimiter, "delimiter", "WORD", "one character between cells, or", "auto", "comma", "semicolon", "tab", "space")
	addWordFlag(cmd, &in.options.Decimal, "decimal", "WORD", "the decimal mark", "auto", "point", "comma")
	addWordFlag(cmd, &in.options.Encoding, "encoding", "NAME", "the text's encoding if it is not UTF-8, such as windows-1252")
	cmd.Flags().IntVar(&in.options.Skip, "skip", 0, "pass over the first `N` lines of each file")
	cmd.Flags().IntVar(&in.options.SkipFooter, "skip-footer", 0, "pass over the last `N` lines of each file")
	cmd.Flags().BoolVar(&in.options.Transpose, "transpose", false, "read each column of a file as a row")
	setSection(cmd, readingSection, "header", "delimiter", "decimal", "encoding", "skip", "skip-footer", "transpose")
	in.options.EmptyRows = "skip"
}

// addEmptyRowsFlag is for commands whose results must line up with the rows.
func (in *input) addEmptyRowsFlag(cmd *cobra.Command) {
	in.options.EmptyRows = ""
	addWordFlag(cmd, &in.options.EmptyRows, "empty-rows", "WORD", "whether a row of empty cells gets a result", "keep", "skip")
	setSection(cmd, readingSection, "empty-rows")
}

// addImageFlags is for commands without a model, which would store these choices.
func (in *input) addImageFlags(cmd *cobra.Command) {
	in.addImageSizeFlag(cmd)
	addWordFlag(cmd, &in.options.Color, "color", "WORD", "how image files are read", "auto", "gray", "rgb")
	setSection(cmd, readingSection, "color")
}

func (in *input) addImageSizeFlag(cmd *cobra.Command) {
	addWordFlag(cmd, &in.options.ImageSize, "image-size", "SIZE", "resize image files to this, such as 32 or 64x48")
	setSection(cmd, readingSection, "image-size")
}

// addFittingFlags adds the flags that fit data to a model trained on another layout.
func (in *input) addFittingFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&in.options.Ignore, "ignore", nil, "`COLS` to pass over, where data without a header has more than in training")
	setSection(cmd, readingSection, "ignore")
	in.addImageSizeFlag(cmd)
}

func (in *input) addLabelsFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&in.options.Labels, "labels", "", "`FILE` with one label for each row")
}

func (in *input) addThreadsFlag(cmd *cobra.Command) {
	cmd.Flags().IntVar(&in.options.Threads, "threads", 0, "use `N` threads (default all)")
}

// sources lists what the input reads, for checkOutput.
func (in *input) sources() []string {
	return append([]string{in.options.Labels}, in.paths...)
}

// openModel takes the arguments MODEL DATA... and makes the input suit the model.
func (in *input) openModel(args []string) (*evoae.Model, error) {
	if err := errors.Join(limitThreads(in.options.Threads), in.options.Check()); err != nil {
		return nil, err
	}
	model, err := evoae.Load(args[0])
	if err != nil {
		last := args[len(args)-1]
		if swapped, _ := loadIfModel(last); swapped != nil {
			err = fmt.Errorf("%w; put the model, %s, before the data", err, last)
		}
		return nil, err
	}
	in.paths, in.options.Schema = args[1:], model.Schema()
	return model, nil
}

// limitThreads holds the whole process to --threads, where 0 means all.
func limitThreads(threads int) error {
	if threads < 0 {
		return usageErrorf("--threads: %d is negative", threads)
	}
	if threads > 0 {
		runtime.GOMAXPROCS(min(threads, runtime.GOMAXPROCS(0)))
	}
	return nil
}

// loadIfModel returns neither model nor error for a path that may be data.
func loadIfModel(path string) (*evoae.Model, error) {
	// Trying a pipe would use up its first bytes.
	if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	model, err := evoae.Load(path)
	if errors.Is(err, evoae.ErrNotModel) {
		return nil, nil
	}
	return model, err
}

// readAll reads the input as one table.
func (in *input) readAll(cmd *cobra.Command) (table *feature.Table, err error) {
	for table, err = range ahead(cmd.Context(), func(yield func(*feature.Table, error) bool) {
		yield(dataset.ReadAll(in.paths, in.options))
	}) {
		if err == nil {
			printNotes(cmd, table.Notes())
		}
	}
	return table, err
}

// showProgress makes chunks show how far it has come, until the display is stopped.
func (in *input) showProgress(cmd *cobra.Command) *terminal.Progress {
	in.progress = terminal.StartProgress(cmd.ErrOrStderr(), cmd.Name())
	return in.progress
}

// chunks streams the input. It reads the next chunk while the last is in use.
func (in *input) chunks(cmd *cobra.Command) iter.Seq2[*feature.Table, error] {
	return ahead(cmd.Context(), func(yield func(*feature.Table, error) bool) {
		reader, err := dataset.Open(in.paths, in.options)
		if err != nil {
			yield(nil, err)
			return
		}
		defer func() { _ = reader.Close() }()
		for rows := 0; ; {
			chunk, err := reader.Next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil {
				printNotes(cmd, chunk.Notes())
				if rows += chunk.Len(); in.progress != nil && in.progress.Due() {
					in.progress.Update(reader.Done(), cells.Counted(rows, "row"))
				}
			}
			if !yield(chunk, err) {
				return
			}
		}
	})
}

// ahead runs a sequence on its own goroutine, a step ahead of its consumer. It
// ends after the first error. When ctx ends it yields that error at once, even
// if the sequence is stuck reading a pipe.
func ahead[T any](ctx context.Context, sequence iter.Seq2[T, error]) iter.Seq2[T, error] {
	type step struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		steps, abandoned := make(chan step, 1), make(chan struct{})
		defer close(abandoned)
		go func() {
			defer close(steps)
			sequence(func(value T, err error) bool {
				select {
				case steps <- step{value, err}:
					return err == nil
				case <-abandoned:
					return false
				}
			})
		}()
		for {
			next, more := step{}, true
			select {
			case next, more = <-steps:
			case <-ctx.Done():
			}
			// Ctrl-C also ends the program that feeds a pipe, and the rows so far are not all.
			if ctx.Err() != nil {
				next, more = step{err: ctx.Err()}, true
			}
			if !more || !yield(next.value, next.err) || next.err != nil {
				return
			}
		}
	}
}
