package report_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/report"
)

func ExampleModel() {
	digits, err := dataset.Read("digits", dataset.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := evoae.Train(context.Background(), digits, evoae.Config{Method: "sgd", Code: 8, Generations: 20})
	if err != nil {
		log.Fatal(err)
	}
	r, err := report.NewModel(model, report.ModelOptions{Title: "Digits"})
	if err != nil {
		log.Fatal(err)
	}
	if err := r.Add(digits); err != nil {
		log.Fatal(err)
	}
	var page bytes.Buffer // or a file, or an HTTP response
	if err := r.Write(&page); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(page.String(), "Learnt filters"))
	// Output: true
}
