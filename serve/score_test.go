package serve_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/serve"
)

func TestASeriesIsScoredAsItsFileWouldBe(t *testing.T) {
	random, records := rand.New(rand.NewPCG(1, 0)), make([][]string, 800)
	for i := range records {
		at := time.Date(2024, 1, 1, i/2, 0, 0, 0, time.UTC)
		records[i] = []string{at.Format(time.DateTime), []string{"north", "south"}[i%2], fmt.Sprint(math.Sin(float64(i)/8) + 0.1*random.NormFloat64())}
	}
	table := must.Have(feature.FromRecords([]string{"time", "pump", "flow"}, records))
	m := must.Get(evoae.Train(t.Context(), table, evoae.Config{Task: "series", Group: "pump", Window: 8}))(t)
	want := must.Get(m.Score(table, evoae.ScoreOptions{}))(t)
	object := func(record ...string) string {
		return fmt.Sprintf(`{"time": %q, "pump": %q, "flow": %s}`, record[0], record[1], record[2])
	}
	h := must.Get(serve.New(m, serve.Options{MaxGroups: 2}))(t)
	for i := 0; i < 90; i += 3 {
		got := post[[]evoae.Record](t, h, "/score", "["+object(records[i]...)+","+object(records[i+1]...)+"]")
		// These fail after a good row, which must leave no trace.
		for row, status := range map[string]int{
			object("2023-01-01 00:00:00", "north", "0"): 409, object(records[i+3][0], "third", "0"): 429,
			object(records[i+3][0], strings.Repeat("x", 2000), "0"): 422, `{"flow": 0}`: 422,
		} {
			if w := call(h, "POST", "/score", "["+object(records[i+2]...)+","+row+"]"); w.Code != status {
				t.Fatalf("got %d %s, want %d", w.Code, w.Body, status)
			}
		}
		for j, reply := range append(got, post[evoae.Record](t, h, "/score", object(records[i+2]...))) {
			if !same(reply["score"], want[i+j].Value) || reply["pump"] != records[i+j][1] {
				t.Fatalf("row %d: got %v, want %v", i+j, reply, want[i+j])
			}
		}
	}
}
