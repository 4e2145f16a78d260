package detector

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/descent"
	"github.com/evoae/evoae/internal/driver"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

// A fold is the model or a stand-in under training. They differ in their rows alone.
type fold struct {
	// sample is as many of all its rows as are needed.
	all, sample model.Sample
	units       anomaly.Units
	space       model.Space
	points      anomaly.Points // of the sample
	// projected says that the trainers see coordinates, not units.
	projected  bool
	known      anomaly.Points
	trainers   []*descent.Trainer
	classifier *classifier // nil without known anomalies
	// scorer is that of the trained members, and scores has what it gave each row of the table so far,
	// or 0. A stand-in without trainers has the model's.
	scorer *anomaly.Scorer
	scores []float32
}

func newFold(run *driver.Run, p plan, set *rows.Set, division rows.Fold, units anomaly.Units) (f *fold, err error) {
	f = &fold{all: set.Sample(division.Trained), units: units, projected: p.projectMembers}
	f.sample = f.all.Thinned(foldRows(p.schema.Width()))
	if f.space, err = anomaly.FitSpace(run.Context, run.Pool, units, f.sample, p.rank); err != nil {
		return nil, err
	}
	f.points = anomaly.Locate(run.Pool, &f.space, f.sample)
	if p.known != nil {
		f.known = anomaly.Locate(run.Pool, &f.space, set.Sample(p.known).Thinned(foldRows(p.schema.Width())))
	}
	return f, nil
}

// enlist makes the fold's trainers, and adds them to an ensemble.
func (f *fold) enlist(run *driver.Run, p plan, e *descent.Ensemble) {
	var source rows.Source = rows.Of(f.points.Units, nil)
	if p.projectMembers {
		source = rows.Of(f.points.Coordinates, nil)
	} else if len(f.sample.Matrix.Gaps) > 0 {
		source = gappy{source, p.schema, f.sample}
	}
	all, central := rows.Range(0, f.sample.Len()), centralRows(f.points.Units)
	for i := range p.population {
		recipe, list, hidden := recipes[i%len(recipes)], all, []int(nil)
		if recipe.central {
			list = central
		}
		if recipe.halfWired && !p.projectMembers { // One component says nothing about another.
			hidden = hiddenFeatures(p.schema, run.Key, i)
		}
		f.trainers = append(f.trainers, recipe.trainer(p.nets[i%len(recipes)], source, list, hidden, run.Key.With(i)))
		e.Trainers, e.Batches = append(e.Trainers, f.trainers[i]), append(e.Batches, recipe.steps)
	}
	if p.known != nil {
		f.classifier = newClassifier(kernel.NewEngine(run.Pool, kernel.Float32), p.classifier, f.points, f.known, run.Key.With(classifierStream))
		for _, t := range f.classifier.trainers {
			e.Trainers, e.Batches = append(e.Trainers, t), append(e.Batches, classifierSteps)
		}
	}
}

// members returns networks that do to scaled rows what the trained ones do in the space.
func (f *fold) members() (members []model.Member, err error) {
	s, engine := &f.space, kernel.NewEngine(nil, kernel.Float32)
	basis := kernel.View(s.Basis, len(s.Gain), s.Rank)
	for _, t := range f.trainers {
		architecture := t.Net.Architecture
		architecture.Inputs = len(s.Gain)
		net, err := network.New(architecture)
		if err != nil {
			return nil, err
		}
		params, own := kernel.Floats(net.Size), net.Params()
		for i, p := range t.Net.Params() {
			copy(own[i].Of(params), p.Of(t.Params))
		}
		first, last := &net.Layers[0], net.Output()
		into, outOf := first.Param(network.Weight).Matrix(params), last.Param(network.Weight).Matrix(params)
		firstBias, lastBias := first.Param(network.Bias).Of(params), last.Param(network.Bias).Of(params)
		if f.projected {
			engine.Multiply(&kernel.Product{C: into, A: basis, B: t.Net.Layers[0].Param(network.Weight).Matrix(t.Params)})
			engine.Multiply(&kernel.Product{C: outOf, A: t.Net.Output().Param(network.Weight).Matrix(t.Params), B: basis.T()})
			engine.Multiply(&kernel.Product{C: kernel.View(lastBias, 1, basis.Rows), A: kernel.View(t.Net.Output().Param(network.Bias).Of(t.Params), 1, s.Rank), B: basis.T()})
		}
		for i, gain := range s.Gain {
			kernel.Combine(into.Row(i), gain, into.Row(i), 0, into.Row(i))
			kernel.Axpy(firstBias, -s.Centre[i], into.Row(i))
		}
		for i := range outOf.Rows {
			kernel.Mul(outOf.Row(i), 1, outOf.Row(i), f.units.Unit)
		}
		kernel.MulAdd(lastBias, s.Centre, 1, lastBias, f.units.Unit)
		members = append(members, model.Member{Architecture: architecture, Parameters: params})
	}
	return members, nil
}

func centralRows(units kernel.Matrix) []int {
	distances := make([]float64, units.Rows)
	for i := range distances {
		distances[i] = kernel.Dot(units.Row(i), units.Row(i))
	}
	farthest := slices.Sorted(slices.Values(distances))[int(centralShare*float64(len(distances)))]
	return slices.DeleteFunc(rows.Range(0, units.Rows), func(row int) bool { return distances[row] > farthest })
}

// gappy keeps the gaps of a sample out of the loss on a Source of its rows.
type gappy struct {
	rows.Source
	schema *feature.Schema
	sample model.Sample
}

func (g gappy) Gather(dst *rows.Batch, list []int, draw rows.Draw) {
	g.Source.Gather(dst, list, draw)
	kernel.Clamp(kernel.Resize(&dst.Known, len(dst.Target.Data)), 1, 1)
	for i, row := range list {
		for _, gap := range model.GapsOf(g.sample.Matrix.Gaps, g.sample.Index(row)) {
			gap.Row = int32(i)
			clear(g.schema.Features(dst.Known, gap))
		}
	}
}
