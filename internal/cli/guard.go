package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/internal/atomicfile"
)

// After a forgotten name, as in `-o *.csv`, the shell makes one of the user's files the output.

// checkOutputOf is checkOutput for a kind of file that replaces only its own kind.
func checkOutputOf(kind atomicfile.Kind, path string, inputs ...string) error {
	if err := checkOutput(path, inputs...); err != nil {
		return err
	}
	if err := kind.Check(path); err != nil {
		return usageError{err}
	}
	return nil
}

// checkTableOutput is checkOutput for tables, which bear no mark of their writer. So it goes
// by the command line: it refuses a file that stands just before inputs of its own format,
// unless its columns show it to be an earlier result.
func checkTableOutput(path string, inputs ...string) error {
	if err := checkOutput(path, inputs...); err != nil {
		return err
	}
	next := argumentAfterOutput(os.Args, path)
	if !slices.Contains(inputs, next) || filepath.Ext(next) != filepath.Ext(path) || !hasContent(path) || holdsResultsOf(path, next) {
		return nil
	}
	return usageErrorf("the output %s exists, and looks like one more input; to replace it, put -o %[1]s last", path)
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

func argumentAfterOutput(args []string, path string) string {
	for i := 1; i+1 < len(args); i++ {
		if args[i] == path && (args[i-1] == "-o" || args[i-1] == "--output") {
			return args[i+1]
		}
	}
	return ""
}

// holdsResultsOf reports whether a table has a column that a command adds to the input's.
// An array has no names, and counts if its width is another.
func holdsResultsOf(path, input string) bool {
	columns, inputColumns := columnsOf(path), columnsOf(input)
	if strings.HasPrefix(filepath.Ext(path), ".np") {
		return columns != nil && len(columns) != len(inputColumns)
	}
	return slices.ContainsFunc(columns, func(name string) bool {
		added := name == "code1" || name == "tail_probability" || name == "neighbour" || strings.HasPrefix(name, "p_")
		return added && !slices.Contains(inputColumns, name)
	})
}

// columnsOf returns nil for a file that cannot be read.
func columnsOf(path string) []string {
	reader, err := dataset.Open([]string{path}, dataset.Options{})
	if err != nil {
		return nil
	}
	defer func() { _ = reader.Close() }() // It is only read.
	chunk, err := reader.Next()
	if err != nil {
		return nil
	}
	return chunk.Names()
}
