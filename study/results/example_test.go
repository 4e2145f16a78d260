package results_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/evoae/evoae/study/results"
)

// A program can read a study's summary.json without linking the code that trains.
func Example() {
	summary := `{"metric": "mae", "measure": "test_error", "variants": [{"name": "pso", "summaries": {"test_error": {"mean": 0.11}}}]}`
	var r results.Results
	if err := json.Unmarshal([]byte(summary), &r); err != nil {
		log.Fatal(err)
	}
	for _, v := range r.Variants {
		fmt.Println(v.Name, r.Describe(r.Measure), v.Summaries[r.Measure].Mean)
	}
	// Output: pso test MAE 0.11
}
