package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
)

func (b *bench) trainJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train MNIST-FOLDER [-- EVOAE-FLAG...]",
		Short: "MNIST to 30 numbers as a whole evoae process, beside JAX",
		Long: `MNIST to 30 numbers as a whole evoae process with its defaults, beside JAX. Each
chooses its own network, so compare the times together with the test errors.`,
		Example: "  bench train mnist --rounds 1 -- --time 5m",
		Args:    cobra.MinimumNArgs(1),
	}
	epochs := cmd.Flags().Int("peer-epochs", 30, "the peer's passes over the images")
	return b.job(cmd, func(args []string) error {
		folder := args[0]
		ours := func() (lap, error) { return b.trainImages(folder, args[1:]) }
		theirs := func() (lap, error) {
			reported, err := b.peer("seconds", "train", folder, "--epochs", *epochs)
			return lap{seconds: reported["seconds"], remark: imageError(reported["squared_error_per_image"])}, err
		}
		return b.race("MNIST to 30 numbers", 0, runner{"evoae", false, ours}, runner{"JAX", true, theirs})
	})
}

func (b *bench) trainImages(folder string, flags []string) (lap, error) {
	args := []any{"train", filepath.Join(folder, trainingImages), "-o", b.path("model"), "--code", 30}
	for _, flag := range flags {
		args = append(args, flag)
	}
	training, err := b.evoae(args...)
	if err != nil {
		return lap{}, err
	}
	test, err := b.evoae("eval", b.path("model"), filepath.Join(folder, testImages), "--json")
	if err != nil {
		return lap{}, err
	}
	var result struct {
		MSE float64 `json:"mse"`
	}
	err = json.Unmarshal(test.output, &result)
	return lap{training.seconds, training.peak, imageError(result.MSE * pixels)}, err
}

func imageError(squared float64) string {
	return fmt.Sprintf("test squared error per image %.3f", squared)
}
