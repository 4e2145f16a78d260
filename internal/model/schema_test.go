package model

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func TestColumnsSurviveTheirRuns(t *testing.T) {
	pixel := feature.Column{Role: feature.Input, Kind: feature.Number, Scale: 255}
	rapid.Check(t, func(t *rapid.T) {
		s := &feature.Schema{Scale: "image"}
		for i := range rapid.IntRange(1, 12).Draw(t, "columns") {
			c := pixel
			c.Name = fmt.Sprint("x", i+1)
			// Any one field may differ, also one that is added later.
			switch field := reflect.ValueOf(&c).Elem().Field(rapid.IntRange(0, reflect.TypeFor[feature.Column]().NumField()-1).Draw(t, "field")); {
			case !field.CanSet():
			case field.CanFloat():
				field.SetFloat(float64(i + 1))
			case field.CanInt():
				field.SetInt(1)
			case field.Kind() == reflect.Bool:
				field.SetBool(true)
			case field.Type() == reflect.TypeFor[string]():
				field.SetString(field.String() + "y")
			}
			s.Columns = append(s.Columns, c)
		}
		want := string(must.Have(json.Marshal(s)))
		if got := string(must.Have(json.Marshal(storeSchema(s, false)))); got != want {
			t.Fatalf("without runs it is stored as %s, not %s", got, want)
		}
		text := string(must.Have(json.Marshal(storeSchema(s, true))))
		if got := string(must.Have(json.Marshal(must.Have(readSchema(text))))); got != want {
			t.Fatalf("%s reads as %s, not %s", text, got, want)
		}
	})
}

func TestARunOfColumnsIsShortAndCannotClaimTooMany(t *testing.T) {
	s := must.Have(feature.Fit(must.Have(feature.FromImages(make([]uint8, 2*64*64), feature.Image{Height: 64, Width: 64, Max: 255})), feature.Options{}))
	text := string(must.Have(json.Marshal(storeSchema(s, true))))
	if len(text) > 400 || must.Have(readSchema(text)).Width() != 64*64 {
		t.Errorf("an image's schema is stored as %s", text)
	}
	for _, claim := range []string{"-1", "999999999999", `4095,"fills":[1]`} {
		if _, err := readSchema(strings.Replace(text, `"repeats":4095`, `"repeats":`+claim, 1)); err == nil {
			t.Errorf("the repeats %s were taken", claim)
		}
	}
}
