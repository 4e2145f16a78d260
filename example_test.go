package evoae_test

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
)

// pumpFile is a model of a pump's readings, trained with --task anomaly.
//
//go:embed testdata/version1/pump.evoae
var pumpFile []byte

// With go:embed, the model ships inside the program.
func ExampleRead() {
	model, err := evoae.Read(bytes.NewReader(pumpFile))
	if err != nil {
		log.Fatal(err)
	}
	reading := evoae.Record{"speed": 1500, "flow": 44, "pressure": 4.1, "heat": 60, "mode": "economy", "valve": true}
	score, err := model.ScoreRecord(reading, evoae.ScoreOptions{Explain: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(score.Anomaly, score.Reasons[0].Column, score.Reasons[0].Seen)
	// Output: true flow 44
}

// A handler that scores the JSON object posted to it. Pass it to http.ListenAndServe.
func Example_httpService() {
	model, err := evoae.Read(bytes.NewReader(pumpFile))
	if err != nil {
		log.Fatal(err)
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var record evoae.Record
		var score evoae.Score
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&record)
		if err == nil {
			score, err = model.ScoreRecord(record, evoae.ScoreOptions{Explain: 3})
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(score)
	})

	body := `{"speed": 1500, "flow": null, "pressure": 4.1, "heat": 60, "mode": "economy", "valve": true}`
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
	fmt.Println(answer.Code, strings.Contains(answer.Body.String(), `"anomaly":true,"reasons":[{"column":"flow"`))
	// Output: 200 true
}

// Rows of numbers are scored without allocation, here by a model trained in place.
func ExampleModel_ScoreRows() {
	var circle []float32
	for i := range 500 {
		circle = append(circle, float32(math.Cos(float64(i))), float32(math.Sin(float64(i))), float32(math.Cos(float64(i)+1)))
	}
	table, err := feature.FromMatrix(circle, 3)
	if err != nil {
		log.Fatal(err)
	}
	model, err := evoae.Train(context.Background(), table, evoae.Config{Task: "anomaly"})
	if err != nil {
		log.Fatal(err)
	}
	rows := []float32{
		1, 0, 0.54, // on the circle
		1, 0, -0.9, // each value is usual, but not the three together
	}
	scores := make([]evoae.Score, 2)
	if err := model.ScoreRows(scores, rows, evoae.ScoreOptions{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(scores[0].Anomaly, scores[1].Anomaly)
	// Output: false true
}

// A monitor tells a sensor that has shifted from a few odd readings.
func ExampleMonitor() {
	model, err := evoae.Read(bytes.NewReader(pumpFile))
	if err != nil {
		log.Fatal(err)
	}
	monitor, err := model.NewMonitor(evoae.ScoreOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for i := range 100 {
		reading := evoae.Record{"speed": 1450 + i, "flow": 30, "pressure": 9, "heat": 60, "mode": "economy", "valve": true}
		if _, err := monitor.ScoreRecord(reading); err != nil {
			log.Fatal(err)
		}
	}
	if drift := monitor.Drift(); drift != nil {
		fmt.Println(drift.Flagged, "of", drift.Rows, "rows are flagged; look at", drift.Columns[0].Column)
	}
	// Output: 100 of 100 rows are flagged; look at pressure
}
