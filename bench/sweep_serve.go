package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/evoae/evoae/serve"
)

// prepareServe times requests for the scores of the cell's rows: to a process on loopback,
// or to the handler itself. The peer answers with the scores alone.
func (s *sweep) prepareServe(c cell) (t trial, err error) {
	m, modelFile, err := s.model(detector, c.data)
	if err != nil {
		return t, err
	}
	body, err := requestBody(c.data)
	graph := s.once(modelFile+".served", inference{model: m, output: "score"}.export)
	if c.way == commandLine {
		l := load{connections: 8, duration: 100 * time.Millisecond, body: string(body)}
		t.run = s.serverRunner("", "/score", l, s.binary, "serve", modelFile, "--address", "127.0.0.1:0").run
		t.yardstick = func() yardstick {
			return yardstick{"asyncio + onnxruntime", s.remember([]any{"listen", graph, c.data.rows}, func() (float64, error) {
				l.duration *= 3 // It runs one round.
				theirs, err := s.serverRunner("", "/score", l, s.python, s.script, "listen", graph).run()
				return theirs.seconds, err
			})}
		}
		return t, err
	}
	handler, failure := serve.New(m, serve.Options{})
	request := httptest.NewRequestWithContext(s.Context(), http.MethodPost, "/score", nil)
	request.Header.Set("Content-Type", "application/json")
	t.call = func() error {
		response := httptest.NewRecorder()
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		if handler.ServeHTTP(response, request); response.Code != http.StatusOK {
			return fmt.Errorf("the handler answered %d: %s", response.Code, response.Body)
		}
		return nil
	}
	t.yardstick = func() yardstick {
		file := s.once(c.data.fileName("json"), func(w io.Writer) error { _, err := w.Write(body); return err })
		return yardstick{"json + onnxruntime", s.peer("respond", graph, file)}
	}
	return t, errors.Join(err, failure)
}

func requestBody(data workload) ([]byte, error) {
	var records []map[string]float32
	values, _ := data.generate()
	for row := range slices.Chunk(values, data.columns) {
		record := map[string]float32{}
		for i, v := range row {
			record[fmt.Sprint("x", i+1)] = v
		}
		records = append(records, record)
	}
	return json.Marshal(records)
}
