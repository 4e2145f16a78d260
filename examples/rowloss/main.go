// Command rowloss trains on a loss that has no gradient. The embedded digits are
// stored as two numbers each and printed in black and white, where ink that is
// lost costs five times as much as ink that is added.
//
//	go run ./examples/rowloss
package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
)

// A pixel is ink from the eighth of its 16 levels on. The loss sees levels from 0 to 1.
const black = 7.5 / 16

// misprints is the cost of printing the pixels of rebuilt that are darker than threshold.
func misprints(pixels, rebuilt []float32, threshold float32) (cost float64) {
	for i, pixel := range pixels {
		if ink, printed := pixel > black, rebuilt[i] > threshold; ink && !printed {
			cost += 5
		} else if printed && !ink {
			cost++
		}
	}
	return cost
}

func rowLoss(row, _, reconstruction []float32) float64 { return misprints(row, reconstruction, black) }

// methods lists the ways to train. Cross-entropy is the smooth stand-in for a count of wrong pixels.
var methods = []struct {
	name      string
	config    evoae.Config
	fromFirst bool // it goes on from the first method's model
}{
	{"auto on the squared error", evoae.Config{Code: 2}, false},
	{"adam on the cross-entropy", evoae.Config{Method: "adam", Code: 2, Loss: "bce"}, false},
	{"node-es on the loss itself", evoae.Config{Method: "node-es", Code: 2, RowLoss: rowLoss}, false},
	{"node-es, from auto's model", evoae.Config{Method: "node-es", RowLoss: rowLoss}, true},
}

// A result is the loss of a test digit: as the model rebuilds it, and with the
// threshold moved to where it does best on the training digits.
type result struct {
	model       *evoae.Model
	loss, tuned float64
}

func main() {
	results, err := compare(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%-28s %9s %24s\n", "", "test loss", "with a tuned threshold")
	for i, r := range results {
		fmt.Printf("%-28s %9.1f %24.1f\n", methods[i].name, r.loss, r.tuned)
	}
}

func compare(ctx context.Context) (results []result, err error) {
	digits, err := dataset.Read("digits", dataset.Options{})
	if err != nil {
		return nil, err
	}
	var train, test []int
	for i := range digits.Len() {
		if i%5 == 4 {
			test = append(test, i)
		} else {
			train = append(train, i)
		}
	}
	for _, c := range methods {
		if c.fromFirst {
			c.config.From = results[0].model
		}
		r, err := measure(ctx, c.config, digits.Select(train), digits.Select(test))
		if err != nil {
			return nil, err
		}
		results = append(results, r)
	}
	return results, nil
}

func measure(ctx context.Context, config evoae.Config, train, test *feature.Table) (r result, err error) {
	if r.model, err = evoae.Train(ctx, train, config); err != nil {
		return r, err
	}
	trainLoss, err := lossOn(r.model, train)
	if err != nil {
		return r, err
	}
	testLoss, err := lossOn(r.model, test)
	if err != nil {
		return r, err
	}
	lowest := math.Inf(1)
	for threshold := float32(0.05); threshold < 1; threshold += 0.05 {
		if loss := trainLoss(threshold); loss < lowest {
			lowest, r.tuned = loss, testLoss(threshold)
		}
	}
	r.loss = testLoss(black)
	return r, nil
}

// lossOn returns the mean loss of some digits as a function of the threshold.
func lossOn(model *evoae.Model, digits *feature.Table) (func(threshold float32) float64, error) {
	rebuilt, err := model.Reconstruct(digits)
	if err != nil {
		return nil, err
	}
	pixels, err := model.Schema().Transform(digits)
	if err != nil {
		return nil, err
	}
	outputs, err := model.Schema().Transform(rebuilt)
	return func(threshold float32) float64 {
		return misprints(pixels.Values, outputs.Values, threshold) / float64(digits.Len())
	}, err
}
