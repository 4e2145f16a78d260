package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/atomicfile"
)

//go:embed similar.py
var similarScript []byte

func (b *bench) similarJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "similar",
		Short: "Each row's nearest rows by code, beside FAISS's flat index",
		Long: `The whole command "evoae similar" on normal draws, whose codes have no structure to
exploit, beside FAISS's search of the same codes in memory. The peer's Python needs faiss-cpu.`,
		Args: cobra.NoArgs,
	}
	rows, code, k := cmd.Flags().Int("rows", 100_000, "rows"), cmd.Flags().Int("code", 32, "values in a code"), cmd.Flags().Int("k", 10, "neighbours")
	return b.job(cmd, func([]string) error {
		data, model, codes, pairs, script := b.path("rows.npy"), b.path("model"), b.path("codes.npy"), b.path("pairs.npy"), b.path("similar.py")
		if err := errors.Join(writeNormal(data, *rows, *code+8), os.WriteFile(script, similarScript, 0o600)); err != nil {
			return err
		}
		for _, args := range [][]any{
			{"train", data, "-o", model, "--code", *code, "--method", "adam", "--generations", 1},
			{"encode", model, data, "-o", codes},
		} {
			if _, err := b.evoae(args...); err != nil {
				return err
			}
		}
		faiss := runner{"FAISS", true, func() (lap, error) {
			process, err := b.execute(b.python, script, codes, pairs)
			if err != nil {
				return lap{}, err
			}
			reported, err := readFigures(process.output, "seconds")
			return lap{seconds: reported["seconds"], remark: fmt.Sprintf("%.0f neighbours differ, by at most %.1g of their distance", reported["differing"], reported["gap"])}, err
		}}
		return b.race(fmt.Sprintf("%d neighbours for each of %d codes of %d values", *k, *rows, *code), 0,
			b.processRunner("evoae", "similar", model, data, "-k", *k, "-o", pairs), faiss)
	})
}

func writeNormal(path string, rows, columns int) error {
	values, random := make([]float32, max(rows*columns, 0)), rand.New(rand.NewPCG(1, 0))
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return atomicfile.Write(path, func(w io.Writer) error { return writeValues(w, "npy", values, columns) })
}
