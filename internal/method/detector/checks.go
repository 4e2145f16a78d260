package detector

import (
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

// fitDetectors returns what each fold sets beside its members.
func fitDetectors(run *driver.Run, p plan, folds []*fold) (detectors []*model.Detector) {
	var fits [][]partFit
	for i, f := range folds {
		fits = append(fits, partFits(run, p, f))
		detectors = append(detectors, &model.Detector{Space: f.space, Parts: make(model.Parts, len(fits[i])), Checks: checks(len(fits[i]))})
	}
	parts := len(fits[0])
	run.Pool.Run(len(folds)*parts, func(_, job int) {
		fold, part := job/parts, job%parts
		detectors[fold].Parts[part] = fits[fold][part](kernel.NewEngine(nil, kernel.Float32), part)
	})
	return detectors
}

// A partFit makes the part that has some place in a detector.
type partFit func(e *kernel.Engine, part int) model.Part

func partFits(run *driver.Run, p plan, f *fold) []partFit {
	some := model.Sample{Matrix: f.sample.Matrix, Rows: rows.Range(0, f.sample.Len())}.Thinned(clusterRows).Rows
	// Anomalies among unlabelled rows must get no centres, and can hide in small regions.
	trusted, gaussians := some, 24
	if !p.clean {
		trusted, gaussians = bestRows(run, f, some), 4
	}
	clusters := func(rows []int, shape anomaly.ClusterShape) partFit {
		return func(e *kernel.Engine, part int) model.Part {
			return anomaly.FitClusters(e, f.points, rows, shape, run.Key.With(clustersStream, part))
		}
	}
	fits := []partFit{
		reconstructionPart: func(*kernel.Engine, int) model.Part { return &model.Reconstruction{} },
		plainClustersPart:  clusters(trusted, anomaly.ClusterShape{Centres: 512}),
		localClustersPart:  clusters(trusted, anomaly.ClusterShape{Regions: 8, Centres: 512}),
		gaussiansPart:      clusters(trusted, anomaly.ClusterShape{Regions: gaussians}),
		allClustersPart:    clusters(some, anomaly.ClusterShape{Regions: 24, Centres: 256}),
		relationsPart: func(e *kernel.Engine, _ int) model.Part {
			return anomaly.FitRelations(e, &f.space, f.units, f.points, p.projectRelations)
		},
		rangePart: func(*kernel.Engine, int) model.Part { return anomaly.FitRange(p.schema, f.all) },
	}
	if f.classifier != nil {
		fits = append(fits, func(*kernel.Engine, int) model.Part { return f.classifier.part() },
			func(*kernel.Engine, int) model.Part {
				return anomaly.FitForest(f.points, f.known, run.Key.With(forestStream))
			})
	}
	return fits
}

// bestRows returns the trusted share of some rows of a fold's sample.
func bestRows(run *driver.Run, f *fold, some []int) []int {
	unscored := model.Sample{Matrix: f.sample.Matrix, Rows: make([]int, 0, len(some))}
	for _, i := range some {
		if row := f.sample.Index(i); f.scores[row] == 0 {
			unscored.Rows = append(unscored.Rows, row)
		}
	}
	for i, score := range anomaly.Scores(run.Pool, f.scorer, unscored) {
		f.scores[unscored.Rows[i]] = score
	}
	ranked := make([]kernel.Ranked, len(some))
	for place, i := range some {
		ranked[place] = kernel.Rank(f.scores[f.sample.Index(i)], place)
	}
	slices.Sort(ranked)
	best := make([]int, 1+int(trustedShare*float64(len(some)-1)))
	for i := range best {
		best[i] = some[ranked[i].Index()]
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
