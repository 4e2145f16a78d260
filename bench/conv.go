package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/train"
	"github.com/evoae/evoae/training"
)

//go:embed conv.py
var convScript []byte

// A convJob is a network and a batch. The fields' names are those that conv.py reads.
type convJob struct {
	Layers         []convLayer
	Params, Images []float32
	Threads        int
	Compile        bool
}

type convLayer struct {
	Op         string
	Settings   network.Operation
	From       []int
	In, Out    network.Shape
	Activation network.Activation
}

func (b *bench) convJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conv",
		Short: "A training step of auto's convolutional network, beside PyTorch and JAX",
		Long: `A training step of the convolutional network that auto picks for 30 million values
of colour images, beside PyTorch and JAX in the faster of float32 and bfloat16.
evoae's time is the mean of a real run, with scaling and moving the images and
whitening the gradient. The peers' is their best step of plain AdamW on a ready batch.
The peer's Python needs torch.`,
		Args: cobra.NoArgs,
	}
	sides := cmd.Flags().IntSlice("sides", []int{32, 128}, "sides of the images, multiples of 4")
	compile := cmd.Flags().Bool("compile", false, "use torch.compile, which needs a C++ compiler")
	return b.job(cmd, func([]string) error {
		b.script = b.path("conv.py")
		err := os.WriteFile(b.script, convScript, 0o600)
		for _, side := range *sides {
			if err == nil {
				err = b.raceConv(side, *compile)
			}
		}
		return err
	})
}

func (b *bench) raceConv(side int, compile bool) error {
	const values, steps = 3e7, 128
	if side < 16 || side > 256 || side%4 != 0 {
		return errors.New("--sides must be multiples of 4 from 16 to 256")
	}
	image := feature.Image{Height: side, Width: side, Channels: 3, Max: 255}
	pixels := wanderingPixels(values / image.Size() * image.Size())
	table, err := feature.FromImages(pixels, image)
	if err != nil {
		return err
	}
	var first, last training.Progress
	// Naming the network keeps auto from preferring PCA after so few steps.
	config := training.Config{Network: "conv", Generations: steps, Set: map[string]float64{"holdout": 0}, Progress: func(p training.Progress) {
		if p.Phase == "training" && p.Step >= steps/8 && p.Step < steps {
			if last = p; first.Step == 0 {
				first = p
			}
		}
	}}
	resolved, err := train.Resolve(table, config)
	if err != nil {
		return err
	}
	batch := make([]float32, int(resolved.Set["batch"])*image.Size())
	for i := range batch {
		batch[i] = float32(pixels[i]) / 255
	}
	ours := func() (lap, error) {
		first = training.Progress{}
		m, err := train.Train(b.Context(), table, config)
		if err != nil {
			return lap{}, err
		}
		return lap{seconds: (last.Elapsed - first.Elapsed).Seconds() / float64(last.Step-first.Step)}, writeConvJob(b.path("job"), m.Members[0], batch, compile)
	}
	return b.race(fmt.Sprintf("A training step on %v images of %d×%[2]d", resolved.Set["batch"], side), 0, runner{"evoae", false, ours},
		b.peerRunner("PyTorch", "seconds", 1, "torch", b.path("job")), b.peerRunner("JAX", "seconds", 1, "jax", b.path("job")))
}

// wanderingPixels are each near the one before, as in a photo.
func wanderingPixels(count int) []uint8 {
	pixels, random, level := make([]uint8, count), rand.New(rand.NewPCG(1, 2)), 128
	for i := range pixels {
		level = min(max(level+random.IntN(21)-10, 0), 255)
		pixels[i] = uint8(level)
	}
	return pixels
}

func writeConvJob(path string, member model.Member, images []float32, compile bool) error {
	net, err := network.New(member.Architecture)
	if err != nil {
		return err
	}
	job := convJob{Params: member.Parameters, Images: images, Threads: threads(), Compile: compile}
	for _, l := range net.Layers {
		job.Layers = append(job.Layers, convLayer{network.OperationName(l.Operation), l.Operation, l.From, net.ShapeOf(l.From[0]), l.Shape, l.Activation})
	}
	text, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
