package train

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/method/classifier"
	"github.com/evoae/evoae/training"
)

// dataRules say how a table becomes rows. A run keeps those of the release that began it.
type dataRules struct {
	origin                   int
	fitSchema                func(*feature.Table, feature.Options) (*feature.Schema, error)
	copiesTogether, fillGaps bool
}

var current = dataRules{fitSchema: feature.Fit, copiesTogether: true, fillGaps: true}

// migrate returns the settings and rules with which to resume a run that has
// the stored settings and began in a format version. Version 0 is a fresh run.
func migrate(c training.Config, stored map[string]string, origin int) (training.Config, dataRules) {
	if origin != 1 {
		return c, current
	}
	// What was chosen then stands, whatever would be chosen now.
	given, derived := configure.Values(&c), []string{"hidden", "code", "population"}
	if configure.FirstSet(&c, []string{"evaluations", "generations", "epochs", "time"}) == "" {
		derived = append(derived, "generations", "epochs")
	}
	if strings.EqualFold(cmp.Or(c.Method, "auto"), stored["method"]) {
		for _, name := range slices.Sorted(maps.Keys(stored)) {
			if given[name] == "" && (slices.Contains(derived, name) || strings.HasPrefix(name, "set.")) {
				_ = configure.Assign(&c, name, stored[name]) // What fails here differs later.
			}
		}
	}
	if stored["set.classifier-steps"] != "" {
		_ = configure.Assign(&c, "set."+classifier.HeadUnits.Name, 0) // Any number can be assigned.
	}
	return c, dataRules{origin: 1, fitSchema: fitVersion1Schema}
}

// fitVersion1Schema knows no logarithmic scale and no dates among numbers, and takes NA for a gap among labels too.
func fitVersion1Schema(t *feature.Table, options feature.Options) (*feature.Schema, error) {
	if cmp.Or(options.Scale, "auto") == "auto" && t.Image() == nil {
		options.Scale = "standard"
	}
	if !slices.Contains(options.NotMissing, "NA") {
		options.Missing = append(slices.Clip(options.Missing), "NA")
	}
	schema, err := feature.Fit(t, options)
	if err != nil {
		return nil, err
	}
	for _, column := range schema.Columns {
		if column.Reason == feature.DatesAsNumbers {
			options.Type = append(slices.Clip(options.Type), column.Name+"=number")
		}
	}
	return feature.Fit(t, options)
}
