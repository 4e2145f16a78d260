package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/dataset"
)

func (b *bench) nodeESJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "node-es",
		Short: "The time to Okada's error by node-es, beside PSO",
		Long: `The time to the training error of Okada's paper, an MAE of 8.69%, on 100 of the embedded
digits. node-es and evoae's PSO run as whole processes. PSO needs the paper's million
evaluations, and JAX's time for those is scaled from 500 generations.`,
		Args: cobra.NoArgs,
	}
	evaluations := cmd.Flags().Int("evaluations", 150, "the budget of node-es")
	return b.job(cmd, func([]string) error {
		data := b.path("digits.csv")
		if err := writeDigits(data, 100); err != nil {
			return err
		}
		runners := []runner{b.okadaRunner(data, "node-es", *evaluations), b.okadaRunner(data, "pso", 1_000_000)}
		for _, per := range []string{"particle", "coordinate"} {
			runners = append(runners, b.peerRunner("JAX per "+per, "seconds_per_million", 1, "pso", "--draws", per))
		}
		return b.race("64-32-64 on 100 digits, to an MAE of 8.69%", 0, runners...)
	})
}

func writeDigits(path string, count int) error {
	digits, err := dataset.Read("digits", dataset.Options{})
	if err != nil {
		return err
	}
	var text bytes.Buffer
	writer, err := dataset.NewWriter(&text, path)
	if err != nil {
		return err
	}
	return cmp.Or(writer.Write(digits.Slice(0, count)), writer.Close(), os.WriteFile(path, text.Bytes(), 0o600))
}

func (b *bench) okadaRunner(data, method string, evaluations int) runner {
	return runner{name: "evoae " + method, run: func() (lap, error) {
		training, err := b.evoae("train", data, "-o", b.path("model"), "--ignore", 65, "--scale", 16, "--hidden", 32, "--loss", "mae",
			"--method", method, "--evaluations", evaluations)
		if err != nil {
			return lap{}, err
		}
		scoring, err := b.evoae("eval", b.path("model"), data, "--json")
		if err != nil {
			return lap{}, err
		}
		var result struct {
			MAE float64 `json:"mae"`
		}
		err = json.Unmarshal(scoring.output, &result)
		return lap{training.seconds, training.peak, fmt.Sprintf("MAE %.2f%% after %d evaluations", 100*result.MAE, evaluations)}, err
	}}
}
