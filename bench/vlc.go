package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func (b *bench) vlcJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vlc MNIST-FOLDER",
		Short: "A generation of Khan's VLC-GA on a 784-500 layer, beside JAX",
		Long: `A generation of Khan's VLC-GA on a 784-500 layer and 1,000 images, beside JAX,
which makes no children. evoae's time is that of a whole process divided by its
generations. GFLOP/s count JAX's dense arithmetic; evoae skips zero pixels and may
use bfloat16, so it can pass the float32 ceiling.`,
		Args: cobra.ExactArgs(1),
	}
	generations := cmd.Flags().Int("generations", 100, "generations in evoae's run")
	precisions := cmd.Flags().StringSlice("precision", []string{"f32", "auto"}, "evoae's precisions")
	return b.job(cmd, func(args []string) error {
		// Five gradients take five products each, and three more losses take two.
		const rows, hidden, products = 1000, 500, 5*5 + 3*2
		if *generations < 1 {
			return errors.New("--generations must be at least 1")
		}
		data := b.path("images-idx3-ubyte")
		if err := writeFirstImages(data, args[0], rows); err != nil {
			return err
		}
		var runners []runner
		for _, precision := range *precisions {
			runners = append(runners, runner{name: "evoae " + precision, run: func() (lap, error) {
				process, err := b.evoae("train", data, "-o", b.path("model"), "--method", "vlc-ga", "--hidden", hidden,
					"--generations", *generations, "--precision", precision)
				return lap{seconds: process.seconds / float64(*generations), peak: process.peak}, err
			}})
		}
		runners = append(runners, b.peerRunner("JAX", "seconds_per_generation", 1, "vlc", args[0]))
		title := fmt.Sprintf("One VLC-GA generation of %d-%d on %d rows", pixels, hidden, rows)
		return b.race(title, products*productFlops(rows, pixels, hidden), runners...)
	})
}
