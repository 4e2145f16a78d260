package dataset_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/evoae/evoae/dataset"
)

func ExampleRead() {
	digits, err := dataset.Read("digits", dataset.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(digits.Len(), "images of", digits.Image().Width, "by", digits.Image().Height)
	// Output: 1797 images of 8 by 8
}

func ExampleNewWriter() {
	export := strings.NewReader("Stock in May\n\npart;weight\nbolt;1,5\nnut;0,25\n")
	table, err := dataset.Read("-", dataset.Options{Stdin: export})
	if err != nil {
		log.Fatal(err)
	}
	w, err := dataset.NewWriter(os.Stdout, "clean.csv")
	if err != nil {
		log.Fatal(err)
	}
	if err := w.Write(table); err != nil {
		log.Fatal(err)
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// part,weight
	// bolt,1.5
	// nut,0.25
}
