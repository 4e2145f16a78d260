package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/atomicfile"
)

// checkOutput refuses, before any work, an output that cannot be written or
// that would replace one of the command's inputs.
func checkOutput(path string, inputs ...string) error {
	if output, err := os.Stat(path); err == nil && output.Mode().IsRegular() {
		for _, name := range inputs {
			if input, err := statInput(name); err == nil && os.SameFile(input, output) {
				return usageErrorf("the output %s would overwrite an input; choose another name", path)
			}
		}
	}
	return atomicfile.Check(path)
}

func statInput(name string) (os.FileInfo, error) {
	if name == "-" {
		return os.Stdin.Stat()
	}
	return os.Stat(name)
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
	cmd.PrintErrln(fmt.Sprintf(format, args...))
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
