package cli

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// An answer gives the output's columns for a chunk of rows, as tables side by side.
type answer func(chunk *feature.Table) ([]*feature.Table, error)

// stream is what the commands with one output row for each input row share.
// Reading, answering and writing overlap, and hold a few chunks at a time.
type stream struct {
	input
	output, format string
	badRows        int // that flagBadRows has passed
}

// addFlags adds the flags of every such command, which may write more than the usual formats.
func (s *stream) addFlags(cmd *cobra.Command, moreFormats ...string) {
	formats := strings.Join(append([]string{".csv, .tsv, .jsonl, .xlsx, .parquet, .npy, .npz"}, moreFormats...), ", ")
	cmd.Flags().StringVarP(&s.output, "output", "o", "", "write to `FILE`: "+formats+" (default CSV on standard output)")
	addWordFlag(cmd, &s.format, "format", "WORD", "what to write on standard output", "csv", "tsv", "jsonl")
	cmd.Flags().StringArrayVar(&s.options.ID, "id", nil, "`COLS` to copy to the output, beside those named in training")
	s.addThreadsFlag(cmd)
	s.addFormatFlags(cmd)
	s.addEmptyRowsFlag(cmd)
}

// open takes the arguments MODEL DATA..., and checks the output against them and any other inputs.
func (s *stream) open(args []string, others ...string) (*evoae.Model, error) {
	if s.output == "-" {
		s.output = ""
	}
	var err error
	switch inputs := slices.Concat(args, others); {
	case !slices.Contains([]string{"", "csv", "tsv", "jsonl"}, s.format):
		err = usageErrorf("--format %s: want csv, tsv or jsonl", cells.Quote(s.format))
	case s.output == "":
	case s.format != "":
		err = usageErrorf("--format is for standard output; the extension of -o gives a file's format")
	case isFolder(s.output):
		err = checkOutputFolder(s.output, inputs...)
	default:
		err = checkTableOutput(s.output, inputs...)
	}
	if err != nil {
		return nil, err
	}
	return s.openModel(args)
}

// isFolder reports whether an output's name ends with a slash.
func isFolder(output string) bool { return output != "" && os.IsPathSeparator(output[len(output)-1]) }

// run writes the answer to every row. A file appears only if all went well.
func (s *stream) run(cmd *cobra.Command, answer answer) error {
	return s.emit(cmd, s.answers(cmd, answer))
}

// emit is run for any sequence of output rows.
func (s *stream) emit(cmd *cobra.Command, rows iter.Seq2[[]*feature.Table, error]) error {
	if s.output == "" {
		return s.write(cmd, cmd.OutOrStdout(), rows)
	}
	if isFolder(s.output) {
		return s.writeFolder(cmd, rows)
	}
	file, err := atomicfile.Create(s.output)
	if err != nil {
		return err
	}
	defer file.Discard()
	defer s.showProgress(cmd).Stop()
	if err := s.write(cmd, file, rows); err != nil {
		return err
	}
	defer atomicfile.RemoveLeftovers(s.output)
	return file.Commit()
}

// A gate is an output that can be swapped for another.
type gate struct{ io.Writer }

// Rewrite lets a format fill in its header last, where the output is a file.
func (g *gate) Rewrite(start []byte) error {
	if file, ok := g.Writer.(*atomicfile.File); ok {
		return file.Rewrite(start)
	}
	return errors.ErrUnsupported
}

func (s *stream) write(cmd *cobra.Command, out io.Writer, rows iter.Seq2[[]*feature.Table, error]) error {
	gate := &gate{out}
	writer, err := dataset.NewWriter(gate, cmp.Or(s.output, "."+cmp.Or(s.format, "csv")))
	if err != nil {
		return usageError{err}
	}
	// After a failure the writer must not complete its format, or a pipe's reader would take the rows for all.
	defer func() { gate.Writer = io.Discard; _ = writer.Close() }()
	if err := writeEach(cmd, rows, writer.Write); err != nil {
		return err
	}
	if err := writer.Close(); err != nil {
		return err
	}
	printNotes(cmd, writer.Notes())
	return nil
}

func (s *stream) writeFolder(cmd *cobra.Command, rows iter.Seq2[[]*feature.Table, error]) error {
	writer, err := dataset.NewFolderWriter(s.output)
	if err != nil {
		return err
	}
	defer writer.Discard()
	defer s.showProgress(cmd).Stop()
	if err := writeEach(cmd, rows, writer.Write); err != nil {
		return err
	}
	return writer.Commit()
}

func writeEach(cmd *cobra.Command, rows iter.Seq2[[]*feature.Table, error], write func(...*feature.Table) error) error {
	for parts, err := range ahead(cmd.Context(), rows) {
		if err == nil {
			err = write(parts...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) answers(cmd *cobra.Command, answer answer) iter.Seq2[[]*feature.Table, error] {
	return func(yield func([]*feature.Table, error) bool) {
		for chunk, err := range s.chunks(cmd) {
			var parts []*feature.Table
			if err == nil {
				parts, err = answer(chunk)
			}
			if !yield(parts, err) {
				return
			}
		}
	}
}

// withIDs puts the model's id columns, and those of --id, before the answer's.
func (s *stream) withIDs(model *evoae.Model, answer answer) answer {
	return func(chunk *feature.Table) ([]*feature.Table, error) {
		parts, err := answer(chunk)
		if err != nil {
			return nil, err
		}
		ids, err := s.ids(model, chunk)
		return append(ids, parts...), err
	}
}

// ids returns the model's id columns and those of --id. Either may be nil.
func (s *stream) ids(model *evoae.Model, rows *feature.Table) ([]*feature.Table, error) {
	stored, err := model.Schema().IDs(rows)
	if err != nil || s.options.ID == nil {
		return []*feature.Table{stored, nil}, err
	}
	asked, err := copyColumns(rows, s.options.ID, model.Schema().Names(feature.ID))
	return []*feature.Table{stored, asked}, err
}

// copyColumns returns the columns that specs name, as ids, or nil if there are
// none but those to skip.
func copyColumns(chunk *feature.Table, specs, skip []string) (*feature.Table, error) {
	g := opaque.Open(chunk)
	var from []int
	for _, spec := range specs {
		columns, unknown := cells.FindColumns(g.Header, spec)
		if unknown != "" {
			return nil, usageErrorf("--id: there is no column %s among %s", cells.Quote(unknown), cells.QuoteList(g.Header))
		}
		for _, column := range columns {
			if !slices.Contains(skip, g.Header[column]) && !slices.Contains(from, column) {
				from = append(from, column)
			}
		}
	}
	if from == nil {
		return nil, nil
	}
	return opaque.New[feature.Table](*g.IDs(from)), nil
}
