package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/cli/terminal"
	"github.com/evoae/evoae/onnx"
)

// graphKind knows a graph by its first two fields: the format's version and the producer's name.
var graphKind = atomicfile.StartingWith("a graph that evoae exported", `\x08.\x12\x05evoae`)

type exportCommand struct {
	output  string
	outputs []string
	decoder bool
}

func newExportCommand() *cobra.Command {
	var c exportCommand
	cmd := &cobra.Command{
		Use:   "export MODEL -o FILE.onnx",
		Short: "Write a model for ONNX runtimes",
		Long: `Write a model as an ONNX graph, and list its inputs and outputs. The graph takes
any number of raw rows: one matrix of numbers or, if training saw categories or
missing values, each column under its name.

It gives code, reconstruction, score, anomaly and tail_probability and, with a
classifier, probabilities and label. It gives filled if asked, or for --task fill.
A runtime computes all outputs on every call, so fewer are faster.

For a --bytes model, code is uint8 and as encode --effort 0 gives it. With
--decoder the graph takes code instead of rows, and gives reconstruction.`,
		Example: `  evoae export digits.evoae -o digits.onnx
  evoae export sensors.evoae --outputs score,anomaly -o sensors.onnx`,
		Args: Arguments("MODEL"),
		RunE: c.run,
	}
	cmd.Flags().StringVarP(&c.output, "output", "o", "", "write the graph to `FILE`")
	cmd.Flags().StringSliceVar(&c.outputs, "outputs", nil, "`NAMES` of the outputs to keep (default all)")
	cmd.Flags().BoolVar(&c.decoder, "decoder", false, "write the decoder alone, which takes codes")
	cmd.MarkFlagsMutuallyExclusive("decoder", "outputs")
	return cmd
}

func (c *exportCommand) run(cmd *cobra.Command, args []string) error {
	if c.output == "" || c.output == "-" {
		return usageErrorf("name the graph with -o, such as -o model.onnx")
	}
	model, err := evoae.Load(args[0])
	if err != nil {
		return err
	}
	if err := checkOutputOf(graphKind, c.output, args[0]); err != nil {
		return err
	}
	var signature onnx.Signature
	if err := atomicfile.Write(c.output, func(w io.Writer) (err error) {
		if c.decoder {
			signature, err = onnx.ExportDecoder(w, model)
		} else {
			signature, err = onnx.Export(w, model, c.outputs...)
		}
		return err
	}); err != nil {
		return err
	}
	notef(cmd, "wrote %s", c.output)
	rows := append(tensorRows("takes", signature.Inputs), tensorRows("gives", signature.Outputs)...)
	return terminal.Table(cmd.ErrOrStderr(), rows)
}

func tensorRows(verb string, tensors []onnx.Tensor) (rows [][]string) {
	for _, t := range tensors {
		shape := "[rows]"
		if t.Width > 0 {
			shape = fmt.Sprintf("[rows, %d]", t.Width)
		}
		rows, verb = append(rows, []string{verb, t.Name, t.Type, shape}), ""
	}
	return rows
}
