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
	"github.com/evoae/evoae/internal/rows"
)

const (
	population  = 10
	generations = 25
	// From ampleRows on, a stand-in that lacks a third of the rows is as good as the model.
	ampleRows = 2000
	// From plentyRows on, the model can spare half of the rows for its threshold.
	plentyRows = 20_000
	// seenRows is more than a member draws; a larger table is thinned to that.
	seenRows = 1 << 17
)

type plan struct {
	schema     *feature.Schema
	order      ordering
	nets       []*network.Network // by recipe
	population int
	limit      driver.Limit
}

func resolve(r *method.Request) (_ method.Plan, err error) {
	c := r.Config
	if c.From != nil {
		return nil, configure.Errorf("method", "auto trains an anomaly population afresh, so it takes no `from`; leave that out, or use adam")
	}
	if r.Resolved.Loss = "mse"; cmp.Or(c.Loss, "mse") != "mse" {
		return nil, configure.Errorf("loss", "auto trains an anomaly population on mse; leave `loss` out, or use adam")
	}
	hidden := c.Hidden
	if len(hidden) == 0 {
		code := cmp.Or(c.Code, min(max(r.Schema.Width()/2, 2), 16))
		hidden = []int{max(32, 2*code), code}
	}
	p := plan{schema: r.Schema, order: orderRows(r), population: cmp.Or(c.Population, population)}
	r.Resolved.Hidden, r.Resolved.Code, r.Resolved.Population = hidden, hidden[len(hidden)-1], p.population
	// Each member and stand-in has its parameters, two moments and two copies.
	bytes := r.DataBytes()
	for _, recipe := range recipes {
		net, err := recipe.network(r, hidden)
		if err != nil {
			return nil, configure.Errorf("hidden", "%v", err)
		}
		p.nets = append(p.nets, net)
		bytes += 5 * 4 * float64(net.Size) * float64(kernel.CeilDiv(p.population, len(recipes))) * (1 + calibrationParts)
	}
	// Epochs count by the first recipe's batches.
	pace := driver.Pace{Evaluations: p.population, StepsPerEpoch: kernel.CeilDiv(r.Table.Len(), recipes[0].steps*memberBatch)}
	if p.limit, err = r.Budget(driver.Budget{Generations: generations}).Limit(pace); err != nil {
		return nil, err
	}
	return p, r.CheckMemory(bytes, p.nets[0].Size)
}

// folds decides which rows train the model and which set its threshold. The
// first is the model; the others stand in for it on the rows that they hold out.
func (p plan) folds(data *method.Data) []rows.Fold {
	whole := []rows.Fold{{Trained: p.order.rows}}
	count, parts := len(p.order.rows), calibrationParts
	switch {
	case data.Validation != nil || count < calibrationParts:
		return whole
	case p.order.timed:
		// The stand-in meets the latest rows as the model will meet the next ones.
		return append(whole, rows.Folds(p.order.rows, data.Copies(), parts)[parts-1])
	case count >= plentyRows:
		return rows.Folds(p.order.rows, data.Copies(), 2)[1:]
	case count >= ampleRows:
		parts = 3
	}
	return append(whole, rows.Folds(p.order.rows, data.Copies(), parts)...)
}

func (p plan) Fit(run *driver.Run, data *method.Data) (*method.Result, error) {
	set, folds := data.Rows.Held(), p.folds(data)
	folds = append(folds[:1], slices.DeleteFunc(folds[1:], func(f rows.Fold) bool { return len(f.HeldOut) == 0 })...)
	units := findUnits(run.Pool, p.schema, set.Sample(folds[0].Trained))
	ensemble := descent.Ensemble{Report: func(work driver.Report) driver.Report {
		work.Evaluations = p.population
		return work
	}}
	// The members of a stand-in differ from the model's own in their rows alone.
	for _, fold := range folds {
		seen := set.Sample(fold.Trained).Thinned(seenRows)
		central := centralRows(seen, units)
		for i := range p.population {
			recipe, list, hidden := recipes[i%len(recipes)], seen.Rows, []int(nil)
			if recipe.central {
				list = central
			}
			if recipe.halfWired {
				hidden = hiddenFeatures(p.schema, run.Key, i)
			}
			ensemble.Trainers = append(ensemble.Trainers, recipe.trainer(p.nets[i%len(recipes)], converted{set, units}, list, hidden, run.Key.With(i)))
			ensemble.Batches = append(ensemble.Batches, recipe.steps)
		}
	}
	filled, err := descent.Latest(run, driver.Phase{Name: "population", LossName: "robust mse", Share: 1, Limit: p.limit}, ensemble)
	if !filled {
		return nil, err
	}
	var fitted []anomaly.Fold
	for i, fold := range folds {
		done := anomaly.Fold{Trained: set.Sample(fold.Trained)}
		if len(fold.HeldOut) > 0 {
			done.Fresh = set.Sample(fold.HeldOut)
		}
		for _, t := range ensemble.Trainers[i*p.population:][:p.population] {
			done.Members = append(done.Members, model.Member{Architecture: t.Net.Architecture, Parameters: units.rewrite(t.Net, t.Params)})
		}
		fitted = append(fitted, done)
	}
	own := fitted[0]
	return &method.Result{
		Model: model.Model{Members: own.Members}, HeldOut: folds[0].HeldOut,
		Loss:     descent.NewEvaluator(run.Pool, p.nets[0], network.MSE).Mean(set, own.Members[0].Parameters),
		Evidence: anomaly.Evidence{Trained: own.Trained, Fresh: own.Fresh, StandIns: fitted[1:], Source: p.order.source(), Units: units.unit},
	}, err
}

func centralRows(sample model.Sample, units robustUnits) (central []int) {
	distances, row := make([]float64, sample.Len()), make([]float32, len(units.unit))
	for i := range distances {
		units.convert(row, sample.Row(i))
		distances[i] = kernel.Dot(row, row)
	}
	farthest := slices.Sorted(slices.Values(distances))[int(centralShare*float64(len(distances)))]
	for i, distance := range distances {
		if distance <= farthest {
			central = append(central, sample.Index(i))
		}
	}
	return central
}
