package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/spf13/cobra"
)

func (b *bench) psoJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pso",
		Short: "Okada's search as a whole evoae process, beside JAX",
		Long: `Okada's search as a whole evoae process, beside JAX. evoae draws its random
numbers per coordinate, as the paper does. JAX also runs the cheaper variant that
draws per particle. Its time is scaled from 500 generations.`,
		Example: "  bench pso --inputs 37 --hidden 11 --rows 230 --population 57 --methods pso --draws particle",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	rows := flags.Int("rows", 100, "training rows")
	inputs := flags.Int("inputs", 64, "values in a row")
	hidden := flags.Int("hidden", 32, "size of the code")
	population := flags.Int("population", 100, "networks in a generation")
	evaluations := flags.Int("evaluations", 1_000_000, "networks scored")
	methods := flags.StringSlice("methods", []string{"pso", "es", "ga"}, "evoae's methods")
	draws := flags.StringSlice("draws", []string{"particle", "coordinate"}, "the peer's variants")
	return b.job(cmd, func([]string) error {
		if min(*rows, *inputs, *hidden, *population, *evaluations) < 1 {
			return errors.New("every size must be at least 1")
		}
		data := b.path("rows.csv")
		if err := writeTable(data, *rows, *inputs, appendGreyLevel); err != nil {
			return err
		}
		var runners []runner
		for _, method := range *methods {
			runners = append(runners, b.processRunner("evoae "+method, "train", data, "-o", b.path("model"), "--scale", 16,
				"--method", method, "--hidden", *hidden, "--population", *population, "--evaluations", *evaluations))
		}
		for _, per := range *draws {
			runners = append(runners, b.peerRunner("JAX per "+per, "seconds_per_million", float64(*evaluations)/1e6, "pso",
				"--rows", *rows, "--inputs", *inputs, "--hidden", *hidden, "--population", *population, "--draws", per))
		}
		title := fmt.Sprintf("%d evaluations of %d-%d-%[2]d on %[4]d rows, population %d", *evaluations, *inputs, *hidden, *rows, *population)
		return b.race(title, 2*productFlops(*rows, *inputs, *hidden)*float64(*evaluations), runners...)
	})
}

func appendGreyLevel(line []byte, random *rand.Rand) []byte {
	return strconv.AppendInt(line, random.Int64N(17), 10)
}
