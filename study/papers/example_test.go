package papers_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/evoae/evoae/study/papers"
)

func ExampleFind() {
	experiment, err := papers.Find("okada")
	if err != nil {
		log.Fatal(err)
	}
	citation, _, _ := bytes.Cut(experiment.File, []byte(","))
	fmt.Printf("%s\n", citation)
	// Output: # H. Okada
}
