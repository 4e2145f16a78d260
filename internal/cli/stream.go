package cli

import (
	"io"
	"iter"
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
	output string
}

// addFlags adds the flags of every such command, which may write more than the usual formats.
func (s *stream) addFlags(cmd *cobra.Command, moreFormats ...string) {
	formats := strings.Join(append([]string{".csv, .tsv, .xlsx, .parquet, .npy, .npz"}, moreFormats...), ", ")
	cmd.Flags().StringVarP(&s.output, "output", "o", "", "write to `FILE`: "+formats+" (default CSV on standard output)")
	cmd.Flags().StringArrayVar(&s.options.ID, "id", nil, "`COLS` to copy to the output, beside those named in training")
	s.addThreadsFlag(cmd)
	s.addFormatFlags(cmd)
	s.addEmptyRowsFlag(cmd)
}

// open takes the arguments MODEL DATA..., and checks the output.
func (s *stream) open(args []string) (*evoae.Model, error) {
	if s.output == "-" {
		s.output = ""
	}
	if s.output != "" {
		if err := checkTableOutput(s.output, args...); err != nil {
			return nil, err
		}
	}
	return s.openModel(args)
}

// run writes the answer to every row. A file appears only if all went well.
func (s *stream) run(cmd *cobra.Command, answer answer) error {
	if s.output == "" {
		return s.write(cmd, cmd.OutOrStdout(), answer)
	}
	file, err := atomicfile.Create(s.output)
	if err != nil {
		return err
	}
	defer file.Discard()
	defer s.showProgress(cmd).Stop()
	if err := s.write(cmd, file, answer); err != nil {
		return err
	}
	defer atomicfile.RemoveLeftovers(s.output)
	return file.Commit()
}

func (s *stream) write(cmd *cobra.Command, out io.Writer, answer answer) error {
	gate := &struct{ io.Writer }{out}
	writer, err := dataset.NewWriter(gate, s.output)
	if err != nil {
		return usageError{err}
	}
	// After a failure the writer must not complete its format, or a pipe's reader would take the rows for all.
	defer func() { gate.Writer = io.Discard; _ = writer.Close() }()
	for parts, err := range ahead(cmd.Context(), s.answers(cmd, answer)) {
		if err == nil {
			err = writer.Write(parts...)
		}
		if err != nil {
			return err
		}
	}
	if err := writer.Close(); err != nil {
		return err
	}
	printNotes(cmd, writer.Notes())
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
		stored, err := model.Schema().IDs(chunk)
		if err != nil {
			return nil, err
		}
		asked, err := copyColumns(chunk, s.options.ID, model.Schema().Names(feature.ID))
		return append([]*feature.Table{stored, asked}, parts...), err
	}
}

// copyColumns returns the columns that specs name, as ids, or nil if there are
// none but those to skip.
func copyColumns(chunk *feature.Table, specs, skip []string) (*feature.Table, error) {
	ids, block := &cells.Grid{HasNames: true, AreIDs: true}, &cells.Block{Rows: chunk.Len()}
	var from []int
	for _, spec := range specs {
		columns, unknown := cells.FindColumns(opaque.Open(chunk).Header, spec)
		if unknown != "" {
			return nil, usageErrorf("--id: there is no column %s among %s", cells.Quote(unknown), cells.QuoteList(opaque.Open(chunk).Header))
		}
		for _, column := range columns {
			if name := opaque.Open(chunk).Header[column]; !slices.Contains(skip, name) && !slices.Contains(ids.Header, name) {
				ids.Header, ids.Types, from = append(ids.Header, name), append(ids.Types, opaque.Open(chunk).Type(column)), append(from, column)
			}
		}
	}
	if from == nil {
		return nil, nil
	}
	for row := range chunk.Len() {
		for _, column := range from {
			block.Doubles = append(block.Doubles, cells.WordCell(len(block.Words)))
			block.Words = append(block.Words, chunk.Text(row, column))
		}
	}
	ids.Append(block)
	return opaque.New[feature.Table](*ids), nil
}

// single adapts a method of a model that returns one table.
func single(transform func(*feature.Table) (*feature.Table, error)) answer {
	return func(chunk *feature.Table) ([]*feature.Table, error) {
		result, err := transform(chunk)
		return []*feature.Table{result}, err
	}
}
