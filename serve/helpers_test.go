package serve_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/serve"
)

const pumpRow = `{"tag": "1.10", "speed": 1520, "flow": 30.5, "heat": null, "mode": "boost"}`

func trainPumps(config evoae.Config) *evoae.Model {
	random, records := rand.New(rand.NewPCG(1, 0)), make([][]string, 300)
	for i := range records {
		load := random.NormFloat64()
		records[i] = []string{
			fmt.Sprint("p", i), fmt.Sprint(1500 + 100*load), fmt.Sprint(30 + 3*load + random.Float64()), fmt.Sprint(60 + random.NormFloat64()),
			map[bool]string{false: "economy", true: "boost"}[load > 0], map[bool]string{false: "1", true: "2"}[load > 0.5],
		}
	}
	config.ID = []string{"tag"}
	return must.Have(evoae.Train(context.Background(), must.Have(feature.FromRecords([]string{"tag", "speed", "flow", "heat", "mode", "grade"}, records)), config))
}

var (
	classifier = sync.OnceValue(func() *evoae.Model {
		config := evoae.Config{Method: "adam", Code: 2, Generations: 20}
		config.Label = "grade"
		return trainPumps(config)
	})
	detector = sync.OnceValue(func() *evoae.Model {
		config := evoae.Config{Task: "anomaly"}
		config.Ignore = []string{"grade"}
		return trainPumps(config)
	})
)

func call(h http.Handler, method, path, body string, header ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequestWithContext(context.Background(), method, path, strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	h.ServeHTTP(w, r)
	return w
}

func post[T any](t *testing.T, h http.Handler, path, body string) (reply T) {
	t.Helper()
	if w := call(h, "POST", path, body); w.Code != http.StatusOK || json.Unmarshal(w.Body.Bytes(), &reply) != nil {
		t.Fatalf("%s answered %d %s", path, w.Code, w.Body)
	}
	return reply
}

// start serves on a free loopback port. Stopping waits for the server, as the test's end does.
func start(t *testing.T, h *serve.Handler) (address string, stop func()) {
	listener, stopped := must.Get(h.Listen("127.0.0.1:0"))(t), make(chan error)
	ctx, cancel := context.WithCancel(context.Background())
	go func() { stopped <- h.Serve(ctx, listener) }()
	stop = sync.OnceFunc(func() {
		if cancel(); <-stopped != nil {
			t.Error("the server did not stop cleanly")
		}
	})
	t.Cleanup(stop)
	return listener.Addr().String(), stop
}
