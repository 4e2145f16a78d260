package evoae_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/must"
)

// answers gathers all that a model says about itself and about some records in their order, as plain JSON values.
func answers(t *testing.T, m *evoae.Model, records []evoae.Record) (plain any) {
	all := map[string][]any{"description": {m.Describe()}}
	for _, score := range must.Get(must.Get(m.NewStream(evoae.StreamOptions{}))(t).ScoreRecords(records...))(t) {
		all["scores"] = append(all["scores"], score)
	}
	for _, record := range records {
		all["codes"] = append(all["codes"], must.Get(m.EncodeRecord(record))(t))
		all["reconstructions"] = append(all["reconstructions"], must.Get(m.ReconstructRecord(record))(t))
		all["fills"] = append(all["fills"], must.Get(m.FillRecord(record))(t))
		if m.Classes() != nil {
			all["predictions"] = append(all["predictions"], must.Get(m.PredictRecord(record))(t))
		}
	}
	if err := json.Unmarshal(must.Get(json.Marshal(all))(t), &plain); err != nil {
		t.Fatal(err)
	}
	return plain
}

// covers reports whether got holds all of want. Later releases may say more, and
// other kernels round differently.
func covers(got, want any) bool {
	switch want := want.(type) {
	case float64:
		number, ok := got.(float64)
		return ok && near(number, want, 1e-3*math.Abs(want)+1e-4)
	case []any:
		list, _ := got.([]any)
		for i := range want {
			if len(list) != len(want) || !covers(list[i], want[i]) {
				return false
			}
		}
		return true
	case map[string]any:
		object, _ := got.(map[string]any)
		for key := range want {
			if !covers(object[key], want[key]) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(got, want)
}

// The files in testdata/version* stand for the models that users have saved.
// Never write them anew: every release must give the answers stored beside them.
func TestStoredFilesKeepTheirAnswers(t *testing.T) {
	paths := must.Have(filepath.Glob(filepath.Join("testdata", "version*", "*.evoae")))
	if len(paths) == 0 {
		t.Fatal("there are no stored models")
	}
	for _, name := range paths {
		path := strings.TrimSuffix(name, ".evoae")
		var stored struct {
			Records []evoae.Record
			Answers any
		}
		if err := json.Unmarshal(must.Get(os.ReadFile(path+".json"))(t), &stored); err != nil || stored.Answers == nil {
			t.Fatalf("%s has no answers: %v", name, err)
		}
		if got := answers(t, must.Get(evoae.Load(path+".evoae"))(t), stored.Records); !covers(got, stored.Answers) {
			t.Errorf("%s now answers %s", name, must.Get(json.Marshal(got))(t))
		}
	}
}
