package onnx_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/onnx"
)

func ExampleExport() {
	digits, err := dataset.Read("digits", dataset.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := evoae.Train(context.Background(), digits, evoae.Config{Method: "sgd", Code: 8, Generations: 5})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	signature, err := onnx.Export(&file, model, "code", "score")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(signature.Inputs, signature.Outputs)
	// Output: [{input float32 64}] [{code float32 8} {score float32 0}]
}
