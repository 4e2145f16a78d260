package detector

import (
	"cmp"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
)

const (
	population  = 10
	generations = 10
	// Rows wider than widestWhole are projected on rank principal components, so that the work follows the rank.
	widestWhole, rank = 64, 32
	// Up to widestRelations features, each is predicted from all others, if there are twice as many rows.
	widestRelations = 512
	// The units come from about unitValues values, and the rest of a fold from about foldValues, within limits on the rows.
	unitValues, foldValues = 1 << 17, 1 << 22
)

// The random streams under a run's key, beside the members' numbers.
const (
	orderStream = -1 - iota
	wiringStream
	clustersStream
	classifierStream
	forestStream
	discriminatorStream
)

type plan struct {
	schema *feature.Schema
	split  split
	// known lists the rows of the class anomalous, and clean says that all others are normal.
	known     []int
	anomalous string
	clean     bool
	// shareNetworks says that the stand-ins take the model's networks, and fit only their other parts.
	shareNetworks bool

	// The units come from unitRows, or for a feature that is constant there from measuredRows.
	unitRows, measuredRows           int
	rank                             int
	projectMembers, projectRelations bool
	population                       int
	// nets has each recipe's network on the space's coordinates, and classifier that for known anomalies.
	nets       []*network.Network
	classifier *network.Network
	limit      driver.Limit
}

func resolve(r *method.Request) (_ method.Plan, err error) {
	c, width := r.Config, r.Schema.Width()
	if c.From != nil {
		return nil, configure.Errorf("from", "auto trains an anomaly model afresh; leave `from` out, or use `method=adam`")
	}
	if r.Resolved.Loss = "mse"; cmp.Or(c.Loss, "mse") != "mse" {
		return nil, configure.Errorf("loss", "auto trains an anomaly population on mse; leave `loss` out, or use adam")
	}
	if looksAtPatches(r) {
		return resolveImages(r)
	}
	p := plan{schema: r.Schema, anomalous: c.Anomalous, clean: c.Normal != "", unitRows: min(4096, max(256, unitValues/width)), measuredRows: foldRows(width), population: population}
	if p.known, err = knownRows(r); err != nil {
		return nil, err
	}
	p.split = newSplit(r, p.known)
	hidden := c.Hidden
	if len(hidden) == 0 {
		code := cmp.Or(c.Code, min(max(width/2, 2), 16))
		hidden = []int{max(32, 2*code), code}
	}
	if count := len(p.split.order); width > widestWhole {
		// Components of too few rows would hold the rows themselves.
		p.rank, p.population = max(1, min(max(rank, 2*hidden[len(hidden)-1]), count/4, width)), len(recipes)
		p.projectMembers, p.projectRelations = true, width > widestRelations || count < 2*width
	}
	if p.population = cmp.Or(c.Population, p.population); beganInVersion1(r) {
		p = planOfVersion1(p, r)
	}
	r.Resolved.Hidden, r.Resolved.Code, r.Resolved.Population = hidden, hidden[len(hidden)-1], p.population

	size, parameters := width, 0.0
	if p.projectMembers {
		size = p.rank
	}
	for _, recipe := range recipes {
		net, err := recipe.network(r, size, hidden)
		if err != nil {
			return nil, configure.Errorf("hidden", "%v", err)
		}
		p.nets = append(p.nets, net)
		parameters += float64(net.Size+2*(width-size)*net.Hidden[0]) * float64(kernel.CeilDiv(p.population, len(recipes)))
	}
	if p.classifier, err = classifierNetwork(width + cmp.Or(p.rank, width)); err != nil {
		return nil, err
	}
	// Epochs count by the first recipe's batches.
	pace := driver.Pace{Evaluations: p.population, StepsPerEpoch: kernel.CeilDiv(r.Table.Len(), recipes[0].steps*memberBatch)}
	if p.limit, err = r.Budget(driver.Budget{Generations: generations}).Limit(pace); err != nil {
		return nil, err
	}
	p.shareNetworks = p.known != nil && p.cannotMemorise(hidden)
	// Each fold has its points, and for each member its parameters, two moments and two copies.
	foldBytes := 4 * (5*parameters + 3*float64(min(r.Table.Len(), foldRows(width))*width))
	return p, r.CheckMemory(r.DataBytes()+foldBytes*float64(1+p.split.standIns), int(min(parameters, 1<<30))/p.population)
}

// cannotMemorise reports whether the networks are too small, and train too briefly, to learn the rows by heart.
// Beside known anomalies, what they do learn is too small a part of the score to move its threshold.
func (p plan) cannotMemorise(hidden []int) bool {
	const leastRows, rowsPerFeature, widest = 1000, 50, 32
	return p.rank == 0 && len(p.split.order) >= max(leastRows, rowsPerFeature*p.schema.Width()) &&
		slices.Max(hidden) <= widest && 0 < p.limit.Steps && p.limit.Steps <= generations
}

func foldRows(width int) int { return min(1<<15, max(512, foldValues/width)) }

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	set, divisions := data.Rows.Held(), p.split.folds(data.Copies())
	units := anomaly.FitUnits(run.Pool, p.schema, set.Sample(divisions[0].Trained).Thinned(p.measuredRows), p.unitRows)
	ensemble := descent.Ensemble{Report: func(work driver.Report) driver.Report {
		work.Evaluations = p.population
		return work
	}}
	folds := make([]*fold, len(divisions))
	for i, division := range divisions {
		var err error
		if folds[i], err = newFold(run, p, set, division, units); err != nil {
			return nil, err
		}
		if i == 0 || !p.shareNetworks {
			folds[i].enlist(run, p, &ensemble)
		}
	}
	filled, stopped := descent.Latest(run, driver.Phase{Name: "population", LossName: "robust mse", Share: 1, Limit: p.limit}, ensemble)
	if !filled {
		return nil, stopped
	}
	result := &method.Result{Model: model.Model{Anomalous: p.anomalous}, HeldOut: divisions[0].HeldOut}
	for i, f := range folds {
		if f.trainers == nil {
			f.scorer, f.scores, f.classifier = folds[0].scorer, folds[0].scores, folds[0].classifier
			continue
		}
		members, err := f.members()
		if err != nil {
			return nil, err
		}
		if f.scorer, err = anomaly.Define(run.Pool, p.schema, members, f.all, &units); err != nil {
			return nil, err
		}
		if f.scores = kernel.Floats(set.Len()); i == 0 {
			result.Model.Members = members
		}
	}
	detectors := fitDetectors(run, p, folds)
	result.Evidence = anomaly.Evidence{Trained: folds[0].all, Source: p.split.source, Scorer: anomaly.WithDetector(folds[0].scorer, detectors[0])}
	for i := 1; i < len(folds); i++ {
		standIn := anomaly.StandIn{Scorer: anomaly.WithDetector(folds[i].scorer, detectors[i]), Fresh: set.Sample(divisions[i].HeldOut)}
		result.Evidence.StandIns = append(result.Evidence.StandIns, standIn)
	}
	first := result.Model.Members[0]
	net, err := network.New(first.Architecture)
	if err != nil {
		return nil, err
	}
	result.Loss = descent.NewEvaluator(run.Pool, net, network.MSE).Mean(set, first.Parameters)
	return result, stopped
}
