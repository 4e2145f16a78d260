package train

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/rows"
	"github.com/evoae/evoae/internal/snapshot"
)

// identify describes a run for its checkpoints. stored holds the settings of the one that it resumes, if any.
func identify(j *job, trained, validation *rows.Set, stored map[string]string) driver.Identity {
	settings := configure.Values(j.Resolved)
	// A setting that is newer than the checkpoint cannot differ from it.
	maps.DeleteFunc(settings, func(name, _ string) bool {
		return stored != nil && strings.HasPrefix(name, "set.") && stored[name] == ""
	})
	// Scaling counts in float32, since its last bits may differ between CPUs.
	columns := fmt.Appendf(nil, "%q", j.Schema.Classes)
	for _, c := range j.Schema.Inputs() {
		columns = fmt.Appendf(columns, "%q %q %v %v", c.Name, c.Categories, float32(c.Offset), float32(c.Scale))
	}
	var validationLabels []int32
	if validation != nil {
		validationLabels = validation.Labels
	}
	return driver.Identity{Settings: settings, Data: driver.Digests{
		Rows: trained.Len(), Width: trained.Width(), Values: digest(trained), Labels: digest(nil, trained.Labels),
		Schema: digest(nil, columns), Validation: digest(validation, validationLabels), From: j.fromDigest,
	}}
}

// digest covers a set's known values, and then the others.
func digest(set *rows.Set, others ...any) string {
	sum := sha256.New()
	rows.EachBlock(nil, set, func(_ int, batch *rows.Batch, _ int) {
		if set.Filled() && len(batch.Known) > 0 { // The estimates' last bits may differ between CPUs.
			for i, known := range batch.Known {
				if known == 0 {
					batch.Target.Data[i] = 0
				}
			}
		}
		_ = snapshot.Write(sum, batch.Target.Data) // A hash takes all bytes.
	})
	_ = snapshot.Write(sum, others...)
	return fmt.Sprintf("%x", sum.Sum(nil))
}
