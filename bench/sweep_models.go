package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/evoae/evoae"
)

// A recipe is a brief training of the model that a command is timed with.
type recipe struct {
	name     string
	rows     int
	labelled bool
	config   evoae.Config
}

var (
	classifier    = recipe{"classifier", 500, true, evoae.Config{Method: "adam", Generations: 20}}
	detector      = recipe{"detector", 500, false, evoae.Config{Task: "anomaly", Generations: 1}}
	filler        = recipe{"filler", 1500, false, evoae.Config{Task: "fill", Epochs: 40}}
	follower      = recipe{"series", 2000, false, evoae.Config{Task: "series"}}
	quantiser     = recipe{"quantiser", 4000, false, evoae.Config{Bytes: 4, Epochs: 20}}
	convolutional = recipe{"convolutional", 40, false, evoae.Config{Network: "conv", Generations: 1}}
	imageDetector = recipe{"image-detector", 100, false, evoae.Config{Task: "anomaly", Network: "conv", Generations: 1}}
	denoiser      = recipe{"denoiser", 20, false, evoae.Config{Task: "denoise", Generations: 1}}
)

// model returns a model for rows like data's, and its file.
func (s *sweep) model(r recipe, data workload) (*evoae.Model, string, error) {
	if r.config.Task == "" {
		r.config.Hidden, r.config.Sparsity = data.hidden, data.sparsity
	}
	// A model that has seen no gaps has a graph that takes one matrix.
	if data.rows, data.used, r.config.Scale = r.rows, 0, data.scale(); data.kind == withGaps {
		data.kind = plain
	}
	path := s.once(fmt.Sprint(data.fileName(r.name), r.config.Hidden, r.config.Sparsity), func(w io.Writer) error {
		table, err := data.table(r.labelled)
		if err != nil {
			return err
		}
		m, err := evoae.Train(s.Context(), table, r.config)
		if err == nil {
			_, err = m.WriteTo(w)
		}
		return err
	})
	m, err := evoae.Load(path)
	return m, path, cmp.Or(s.failure, err)
}
