package evoae_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
)

// Six sensors that all follow one hidden quantity fit in a code of two values.
func ExampleTrain() {
	rows := make([][]float64, 100)
	for i := range rows {
		x := float64(i) / 100
		rows[i] = []float64{x, 1 - x, x * x, math.Sqrt(x), math.Sin(3 * x), 20 + 5*x}
	}
	table, err := feature.FromRows(rows)
	if err != nil {
		log.Fatal(err)
	}
	model, err := evoae.Train(context.Background(), table, evoae.Config{Method: "open-es", Hidden: []int{8, 2}, Evaluations: 100_000})
	if err != nil {
		log.Fatal(err)
	}
	result, err := model.Evaluate(table, evoae.EvalOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("over 95% of the variance is kept:", result.MSE < 0.05)
	// Output: over 95% of the variance is kept: true
}

// Only evolution can train this job: each of eight states is to get four bits
// of its own, and the loss counts how often one state is taken for another.
// Neither the bits nor the count have a gradient.
func ExampleLossFunc() {
	states := make([][]float32, 8)
	for i := range states {
		states[i] = make([]float32, 8)
		states[i][i] = 1
	}
	table, err := feature.FromRows(states)
	if err != nil {
		log.Fatal(err)
	}
	mistakes := func(_, _, reconstructions [][]float32) (count float64) {
		for state, scores := range reconstructions {
			for other, score := range scores {
				if other != state && score >= scores[state] {
					count++
				}
			}
		}
		return count
	}
	model, err := evoae.Train(context.Background(), table, evoae.Config{
		Method: "ga", Code: 4, Activation: "step", LossFunc: mistakes, Evaluations: 100_000,
	})
	if err != nil {
		log.Fatal(err)
	}
	codes, err := model.Encode(table)
	if err != nil {
		log.Fatal(err)
	}
	words := map[string]bool{}
	for i := range codes.Len() {
		words[codes.Text(i, 0)+codes.Text(i, 1)+codes.Text(i, 2)+codes.Text(i, 3)] = true
	}
	fmt.Println(len(words), "different codes")
	// Output: 8 different codes
}
