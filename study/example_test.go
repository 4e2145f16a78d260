package study_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/evoae/evoae/study"
)

func Example() {
	s := study.Study{
		Data:      "digits",
		TrainRows: 50,
		Runs:      4,
		Baselines: []string{},
		Settings:  study.Settings{"code": 8, "loss": "mse", "ignore": "label", "evaluations": 1000},
		Methods:   []study.Method{{Name: "pso"}, {Name: "open-es"}},
	}
	dir, err := os.MkdirTemp("", "study")
	if err != nil {
		log.Fatal(err)
	}
	results, err := s.Run(context.Background(), dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results.Findings[1])
	_ = os.RemoveAll(dir)
	// Output: open-es is significantly better than pso.
}
