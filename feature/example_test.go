package feature_test

import (
	"fmt"
	"log"

	"github.com/evoae/evoae/feature"
)

func ExampleFit() {
	table, err := feature.FromRecords([]string{"day", "mass", "coat"}, [][]string{
		{"2024-01-01", "1", "fur"},
		{"2024-01-02", "3", "wool"},
	})
	if err != nil {
		log.Fatal(err)
	}
	schema, err := feature.Fit(table, feature.Options{})
	if err != nil {
		log.Fatal(err)
	}
	row := make([]float32, schema.Width())
	if _, err := schema.ScaleRecord(row, map[string]any{"mass": 4, "coat": "wool"}, nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(schema.Names(feature.Input), row)
	// Output: [mass coat] [2 0 1]
}
