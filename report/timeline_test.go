package report_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/report"
)

func TestASeriesIsDrawnAgainstTimeHoweverItIsChunked(t *testing.T) {
	var records [][]string
	r, start := rand.New(rand.NewPCG(1, 1)), time.Date(2024, 5, 1, 0, 0, 0, 0, time.UTC)
	for row := range 20_000 {
		flow := r.NormFloat64()
		if row/20 == 500 {
			flow += 9
		}
		records = append(records, []string{start.Add(time.Duration(row/2) * time.Minute).Format(time.DateTime), []string{"<left>", "right"}[row%2], fmt.Sprint(flow)})
	}
	table := must.Have(feature.FromRecords([]string{"time", "pump", "flow"}, records))
	m := must.Have(evoae.Train(t.Context(), table.Slice(0, 2000), evoae.Config{Task: "series", Group: "pump"}))
	write := func(chunk int) string {
		var page bytes.Buffer
		r := must.Have(report.NewModel(m, report.ModelOptions{}))
		for from := 0; from < table.Len(); from += chunk {
			if err := r.Add(table.Slice(from, from+chunk)); err != nil {
				t.Fatal(err)
			}
		}
		if err := r.Write(&page); err != nil {
			t.Fatal(err)
		}
		return page.String()
	}
	page := write(table.Len())
	for _, want := range []string{"in 2 incidents", "All rows, pump &lt;left&gt;", "The incident with a peak of", "May 2024", "2024-05-04 11:20:00", "flow is "} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if strings.Contains(page, "<left>") || page != write(10) {
		t.Error("the page holds a group's name as markup, or depends on the chunks")
	}
}
