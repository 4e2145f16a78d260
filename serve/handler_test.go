package serve_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/serve"
)

// same compares numbers of any type to float32's precision.
func same(got, want any) bool {
	if number, ok := got.(float64); ok {
		wanted, err := strconv.ParseFloat(fmt.Sprint(want), 64)
		_, isText := want.(string)
		return err == nil && !isText && math.Abs(number-wanted) <= 1e-6*math.Abs(wanted)
	}
	return got == want
}

func TestAnswersAreTheModels(t *testing.T) {
	m, options := classifier(), evoae.ScoreOptions{Explain: 2, FalseAlarmRate: 0.9}
	h := must.Get(serve.New(m, serve.Options{Score: options}))(t)
	var record evoae.Record
	must.Have(0, json.Unmarshal([]byte(pumpRow), &record))
	score, code, class := must.Have(m.ScoreRecord(record, options)), must.Have(m.EncodeRecord(record)), must.Have(m.PredictRecord(record))
	rebuilt := must.Have(m.ReconstructRecord(record))
	for path, want := range map[string]evoae.Record{
		"/score":       {"score": score.Value, "anomaly": 1, "tail_probability": score.TailProbability, "explanation": score.Explanation()},
		"/encode":      {"code1": code[0], "code2": code[1]},
		"/predict":     {"label": class.Label, "p_1": class.Probabilities[0], "p_2": class.Probabilities[1]},
		"/fill":        must.Have(m.FillRecord(record)),
		"/reconstruct": rebuilt,
	} {
		got := post[evoae.Record](t, h, path, pumpRow)
		want["tag"] = "1.10"
		for key, value := range want {
			if len(got) != len(want) || !same(got[key], value) {
				t.Errorf("%s: got %v, want %v", path, got, want)
			}
		}
		// This many are a large request, answered in slices.
		many := post[[]evoae.Record](t, h, path, "["+strings.Repeat(pumpRow+",", 1100)+pumpRow+"]")
		if len(many) != 1101 || !reflect.DeepEqual(many[1100], got) {
			t.Errorf("%s: got %d rows that end with %v, want %v", path, len(many), many[len(many)-1], got)
		}
		if none := post[[]any](t, h, path, "[]"); none == nil || len(none) > 0 {
			t.Errorf("%s: no rows gave %v", path, none)
		}
	}
	if got := post[evoae.Record](t, h, "/fill", `{"version": "2.50", `+pumpRow[1:]); got["version"] != "2.50" {
		t.Errorf("filling changed another column: %v", got)
	}
	if got := post[evoae.Record](t, h, "/encode", `{"Mode":"boost","extra":[1],"heat":NaN,"flow":"30.5","speed":1520}`); len(got) != 2 || float32(got["code1"].(float64)) != code[0] {
		t.Errorf("the same row spelt otherwise, without its id, gave %v", got)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	h := must.Get(serve.New(detector(), serve.Options{MaxBody: 1000}))(t)
	for _, c := range []struct {
		method, path, body string
		status             int
		says               string
	}{
		{"POST", "/score", "", 400, "cut short"},
		{"POST", "/score", `{"speed": }`, 400, "not JSON at byte 11"},
		{"POST", "/score", "[" + pumpRow + ", 3]", 400, "row 2: want an object"},
		{"POST", "/score", pumpRow + pumpRow, 400, "more text"},
		{"POST", "/score", `{}`, 422, "lacks 4 columns"},
		{"POST", "/score", strings.Replace(pumpRow, "flow", "flwo", 1), 422, `lacks the column "flow"`},
		{"POST", "/score", "[" + pumpRow + `, {"speed": 1}]`, 422, `row 2 lacks the column "flow"`},
		{"POST", "/fill", "[" + pumpRow + "," + strings.Replace(pumpRow, "30.5", `"much"`, 1) + "]", 422, `row 2, column 3 ("flow"): "much" is not a number`},
		{"POST", "/encode", strings.Replace(pumpRow, "30.5", "1e999", 1), 422, "infinite"},
		{"POST", "/predict", pumpRow, 422, "no classifier"},
		{"POST", "/score", pumpRow + strings.Repeat(" ", 1000), 413, "1000 bytes"},
		{"GET", "/score", "", 405, "takes POST"},
		{"POST", "/metrics", "", 405, "takes GET"},
		{"GET", "/", "", 404, "/reconstruct"},
	} {
		var reply struct{ Error string }
		if w := call(h, c.method, c.path, c.body); w.Code != c.status || json.Unmarshal(w.Body.Bytes(), &reply) != nil || !strings.Contains(reply.Error, c.says) {
			t.Errorf("%s %s %s: got %d %s, want %d %s", c.method, c.path, c.body, w.Code, w.Body, c.status, c.says)
		}
	}
	post[any](t, h, "/score", "["+pumpRow+","+pumpRow+"]")
	metrics := call(h, "GET", "/metrics", "").Body.String()
	for _, line := range []string{`evoae_requests_total{code="400",path="/score"} 4`, `evoae_requests_total{code="404",path="other"} 1`, `evoae_rows_total{path="/score"} 2`, "evoae_anomalies_total 2"} {
		if !strings.Contains(metrics, line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func TestRequestsAtOnceGetTheirOwnAnswers(t *testing.T) {
	h := must.Get(serve.New(detector(), serve.Options{Score: evoae.ScoreOptions{Explain: 1}}))(t)
	var clients sync.WaitGroup
	bodies := map[string]string{`{"mode": "boost", "heat": 1, "flow": 2, "speed": 3}`: "", strings.Replace(pumpRow, "30.5", `"bad"`, 1): ""}
	for i := range 8 {
		bodies[strings.Replace(pumpRow, "30.5", strconv.Itoa(10*i), 1)] = ""
	}
	for body := range bodies {
		bodies[body] = call(h, "POST", "/score", body).Body.String()
	}
	for body, want := range bodies {
		clients.Go(func() {
			for range 50 {
				if got := call(h, "POST", "/score", body).Body.String(); got != want {
					t.Errorf("%s: got %s, want %s", body, got, want)
				}
			}
		})
	}
	clients.Wait()
}

func TestAnyBodyGetsJSON(t *testing.T) {
	h := must.Get(serve.New(classifier(), serve.Options{}))(t)
	piece := rapid.SampledFrom([]string{"", "{", "}", "[", "]", ",", ":", `"`, `"":`, `"flow":`, "{}", "null", "NaN", "-1e400", "\xff", `\u00`, "true", pumpRow})
	rapid.Check(t, func(t *rapid.T) {
		body := "[" + pumpRow + "," + pumpRow + "]"
		for range rapid.IntRange(1, 2).Draw(t, "edits") {
			from := rapid.IntRange(0, len(body)).Draw(t, "from")
			body = body[:from] + piece.Draw(t, "piece") + body[rapid.IntRange(from, len(body)).Draw(t, "to"):]
		}
		if w := call(h, "POST", rapid.SampledFrom([]string{"/score", "/fill"}).Draw(t, "path"), body); w.Code >= 500 || !json.Valid(w.Body.Bytes()) {
			t.Fatalf("%s gave %d %s", body, w.Code, w.Body)
		}
	})
}

func TestATokenGuardsAllButHealth(t *testing.T) {
	h := must.Get(serve.New(classifier(), serve.Options{Token: "sesame"}))(t)
	for header, want := range map[string]int{"": 401, "Bearer sesam": 401, "Basic sesame": 401, "Bearer sesame": 200} {
		if score, metrics := call(h, "POST", "/score", pumpRow, "Authorization", header), call(h, "GET", "/metrics", "", "Authorization", header); score.Code != want || metrics.Code != want {
			t.Errorf("%q got %d and %d, want %d", header, score.Code, metrics.Code, want)
		}
	}
	if w := call(h, "GET", "/healthz", ""); w.Code != http.StatusOK {
		t.Errorf("/healthz answered %d", w.Code)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, options := range []serve.Options{{MaxBody: -1}, {Timeout: -1}, {Score: evoae.ScoreOptions{FalseAlarmRate: 2}}} {
		if _, err := serve.New(classifier(), options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
	for _, model := range []*evoae.Model{nil, {}} {
		if _, err := serve.New(model, serve.Options{}); err == nil {
			t.Error("a missing model was accepted")
		}
	}
}

func BenchmarkScore(b *testing.B) {
	h := must.Get(serve.New(detector(), serve.Options{}))(b)
	for b.ReportAllocs(); b.Loop(); {
		call(h, "POST", "/score", pumpRow)
	}
}
