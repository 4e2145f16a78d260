package detector

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/rows"
)

const (
	// trustedShare is the share of unlabelled rows, the best reconstructed, that count as normal for the clusters.
	trustedShare = 0.4
	// clusterRows is the most rows that clusters are fitted on.
	clusterRows = 8192
	// A special check takes over from the overall one where its tail probability is
	// about e^−onset, and then has e^−handicap times the overall one's share of the false alarms.
	onset, handicap = 6, 0.3
	// Beside known anomalies, the other checks speak up only for rows far beyond all normal ones.
	knownHandicap = 5
	// These are weights beside those of 1 for each part of the overall check.
	classifierWeight, forestWeight = 1.5, 4.5
)

// The places of a detector's parts.
const (
	reconstructionPart = iota
	plainClustersPart
	localClustersPart
	gaussiansPart
	allClustersPart
	relationsPart
	rangePart
	classifierPart
	forestPart
)

// newScorer adds the other parts, and the checks, to a fold's members. all is its rows before thinning.
func newScorer(run *driver.Run, p plan, f *fold, members []model.Member, all model.Sample) (*anomaly.Scorer, error) {
	scorer, err := anomaly.Define(run.Pool, p.schema, members, all, &f.units)
	if err != nil {
		return nil, err
	}
	some := model.Sample{Matrix: f.sample.Matrix, Rows: rows.Range(0, f.sample.Len())}.Thinned(clusterRows).Rows
	// Anomalies among unlabelled rows must get no centres, and can hide in small regions.
	trusted, gaussians := some, 24
	if !p.clean {
		trusted, gaussians = bestRows(run, scorer, f.sample, some), 4
	}
	clusters := func(rows []int, shape anomaly.ClusterShape) func(*kernel.Engine, int) model.Part {
		return func(e *kernel.Engine, part int) model.Part {
			return anomaly.FitClusters(e, f.points, rows, shape, run.Key.With(clustersStream, part))
		}
	}
	fits := []func(*kernel.Engine, int) model.Part{
		reconstructionPart: func(*kernel.Engine, int) model.Part { return &model.Reconstruction{} },
		plainClustersPart:  clusters(trusted, anomaly.ClusterShape{Centres: 512}),
		localClustersPart:  clusters(trusted, anomaly.ClusterShape{Regions: 8, Centres: 512}),
		gaussiansPart:      clusters(trusted, anomaly.ClusterShape{Regions: gaussians}),
		allClustersPart:    clusters(some, anomaly.ClusterShape{Regions: 24, Centres: 256}),
		relationsPart: func(e *kernel.Engine, _ int) model.Part {
			return anomaly.FitRelations(e, &f.space, f.units, f.points, p.projectRelations)
		},
		rangePart: func(*kernel.Engine, int) model.Part { return anomaly.FitRange(p.schema, all) },
	}
	if f.classifier != nil {
		fits = append(fits, func(*kernel.Engine, int) model.Part { return f.classifier.part() },
			func(*kernel.Engine, int) model.Part {
				return anomaly.FitForest(f.points, f.known, run.Key.With(forestStream))
			})
	}
	d := &model.Detector{Space: f.space, Parts: make(model.Parts, len(fits))}
	run.Pool.Run(len(fits), func(_, i int) { d.Parts[i] = fits[i](kernel.NewEngine(nil, kernel.Float32), i) })
	d.Checks = checks(len(d.Parts))
	return anomaly.WithDetector(scorer, d), nil
}

// bestRows returns the trusted share of some rows of a sample.
func bestRows(run *driver.Run, scorer *anomaly.Scorer, sample model.Sample, some []int) []int {
	listed := make([]int, len(some))
	for i, row := range some {
		listed[i] = sample.Index(row)
	}
	scores, best := anomaly.Scores(run.Pool, scorer, model.Sample{Matrix: sample.Matrix, Rows: listed}), rows.Range(0, len(some))
	slices.SortStableFunc(best, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	best = best[:1+int(trustedShare*float64(len(best)-1))]
	for i, place := range best {
		best[i] = some[place]
	}
	return best
}

// checks returns the check that ranks the rows, and then those that each catch one kind of fault.
func checks(parts int) []model.Check {
	check := func(name string, summed ...int) model.Check {
		c := model.Check{Name: name, Weights: make([]float32, parts)}
		for _, part := range summed {
			c.Weights[part] = 1
		}
		return c
	}
	overall := []int{reconstructionPart, plainClustersPart, localClustersPart, gaussiansPart}
	list := []model.Check{check("overall", overall...), check("local", allClustersPart), check("relations", relationsPart), check("range", rangePart)}
	special := model.Check{Onset: onset, Handicap: handicap}
	if parts > classifierPart {
		known := check("known", overall...)
		known.Weights[classifierPart] = classifierWeight
		known.Weights[forestPart] = forestWeight
		list, special = slices.Insert(list, 0, known), model.Check{Handicap: knownHandicap}
	}
	for i := 1; i < len(list); i++ {
		list[i].Onset, list[i].Handicap = special.Onset, special.Handicap
	}
	return list
}
