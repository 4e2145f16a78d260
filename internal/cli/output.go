package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/setting"
)

// checkOutput refuses, before any work, an output that cannot be written or
// that would replace one of the command's inputs.
func checkOutput(path string, inputs ...string) error {
	output, err := os.Stat(path)
	if err == nil && output.Mode().IsRegular() && slices.ContainsFunc(inputs, func(input string) bool {
		if input == "-" {
			stdin, err := os.Stdin.Stat()
			return err == nil && os.SameFile(stdin, output)
		}
		return input != "" && dataset.Reads(input, path)
	}) {
		return usageErrorf("the output %s would overwrite an input; choose another name", path)
	}
	return atomicfile.Check(path)
}

// checkOutputFolder refuses a folder of images that is an input, holds one or lies in one.
func checkOutputFolder(dir string, inputs ...string) error {
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && (info.IsDir() || strings.EqualFold(filepath.Ext(input), ".png")) && (liesIn(input, dir) || liesIn(dir, input)) {
			return usageErrorf("the output %s would mix with the input %s; choose another folder", dir, input)
		}
	}
	return nil
}

// liesIn reports whether path is the existing folder dir, or below it.
func liesIn(path, dir string) bool {
	folder, err := os.Stat(dir)
	for path, _ = filepath.Abs(path); err == nil; path = filepath.Dir(path) {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, folder) {
			return true
		}
		if path == filepath.Dir(path) {
			break
		}
	}
	return false
}

// isStandardOutput reports whether path is another name for it, as /dev/stdout is.
func isStandardOutput(path string) bool {
	file, err := os.Stat(path)
	if err != nil {
		return false
	}
	stdout, err := os.Stdout.Stat()
	return err == nil && os.SameFile(file, stdout) && path != os.DevNull
}

func printNotes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		notef(cmd, "%s", note)
	}
}

// notef tells the user something that is not a result, in one line.
func notef(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(withFlags(fmt.Sprintf(format, args...)))
}

// withFlags writes the settings that a message of the library mentions as flags.
func withFlags(message string) string { return setting.Phrase(message, setting.Flag) }

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
