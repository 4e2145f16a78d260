package train

import (
	"cmp"
	"context"
	"slices"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/internal/network"
)

// anomalyRecipe is what the method auto does for the anomaly task: it trains a
// population of small denoising autoencoders of several breeds, all of which score.
func anomalyRecipe() *method {
	return &method{
		name: "auto", gradient: true, calibrates: true,
		refuses: []string{"tied", "layerwise", "sparsity", "finetune"},
		resolve: resolveAnomaly, train: trainAnomaly,
	}
}

const (
	anomalyPopulation  = 10
	anomalyGenerations = 25
	// From ampleRows on, a stand-in that lacks a third of the rows is as good as the model.
	ampleRows = 2000
	// From plentyRows on, the model can spare half of the rows for its threshold.
	plentyRows = 20_000
	// seenRows is more than a member draws; a larger table is thinned to that.
	seenRows = 1 << 17
)

func resolveAnomaly(j *job) error {
	c, width := &j.cfg, j.schema.Width()
	if c.From != nil {
		return badSetting("method", "auto trains an anomaly population afresh, so it takes no --from; leave that out, or use adam")
	}
	if c.Loss = cmp.Or(c.Loss, "mse"); c.Loss != "mse" {
		return badSetting("loss", "auto trains an anomaly population on mse; leave --loss out, or use adam")
	}
	if len(c.Hidden) == 0 {
		code := cmp.Or(c.Code, min(max(width/2, 2), 16))
		c.Hidden = []int{max(32, 2*code), code}
	}
	c.Code, c.Population = c.Hidden[len(c.Hidden)-1], cmp.Or(c.Population, anomalyPopulation)
	if !c.hasBudget() {
		c.Generations = anomalyGenerations
	}
	nets, err := j.breedNetworks()
	if err != nil {
		return badSetting("hidden", "%v", err)
	}
	if _, err := j.anomalyLimit(); err != nil {
		return err
	}
	// Each member and stand-in has its parameters, two moments and two copies.
	bytes := 0.0
	for _, net := range nets {
		bytes += 5 * 4 * float64(net.Size) * float64(kernel.CeilDiv(c.Population, len(breeds))) * (1 + calibrationParts)
	}
	j.net = nets[0]
	return j.checkMemory(bytes)
}

func (j *job) breedNetworks() ([]*network.Network, error) {
	nets := make([]*network.Network, len(breeds))
	for i, b := range breeds {
		var err error
		if nets[i], err = b.network(j); err != nil {
			return nil, err
		}
	}
	return nets, nil
}

// anomalyLimit counts epochs by the first breed's batches.
func (j *job) anomalyLimit() (limit, error) {
	return j.cfg.limit(pace{evaluations: j.cfg.Population, stepsPerEpoch: kernel.CeilDiv(j.table.Len(), breeds[0].steps*memberBatch)})
}

// A panel is a population and its rows. The first is the model; the others
// stand in for it on the rows that they do not train on.
type panel struct {
	trained, fresh []int
	members        []*member
}

// planPanels decides which rows train the model and which set its threshold.
func (r *run) planPanels(order ordering) []*panel {
	panels := []*panel{{trained: order.rows}}
	standIn := func(part, parts int) *panel {
		rest, taken := order.without(part, parts)
		return &panel{trained: rest, fresh: taken}
	}
	switch rows := len(order.rows); {
	case r.validation.rows.Rows > 0 || rows < calibrationParts:
	case order.clock != "":
		// The stand-in meets the latest rows as the model will meet the next ones.
		panels = append(panels, standIn(calibrationParts-1, calibrationParts))
	case rows >= plentyRows:
		panels[0] = standIn(1, 2)
	default:
		parts := calibrationParts
		if rows >= ampleRows {
			parts = 3
		}
		for part := range parts {
			panels = append(panels, standIn(part, parts))
		}
	}
	return panels
}

func trainAnomaly(r *run) ([]model.Member, error) {
	order := r.orderRows()
	p := &population{run: r, panels: r.planPanels(order)}
	p.units = r.findUnits(r.data.scaled(p.panels[0].trained))
	p.recruit()
	limit, err := r.anomalyLimit()
	if err != nil {
		return nil, err
	}
	var result []any
	for _, m := range p.members {
		result = append(result, m.params)
	}
	filled, err := r.drive(phase{name: "population", lossName: "mse", share: 1, limit: limit, result: result, start: p.start})
	if !filled {
		return nil, err
	}
	own := p.finished(p.panels[0])
	r.evidence = model.Evidence{Trained: own.Trained, Fresh: own.Fresh, Source: order.source(), Units: p.units.unit}
	for _, standIn := range p.panels[1:] {
		r.evidence.StandIns = append(r.evidence.StandIns, p.finished(standIn))
	}
	losses, _ := meanLosses(context.WithoutCancel(r.ctx), r.pool, r.net, network.MSE, r.data.rows, own.Members[0].Parameters)
	r.loss = losses[0]
	return own.Members, err
}

// A population is the loop that trains every panel's members side by side.
type population struct {
	run     *run
	units   robustUnits
	panels  []*panel
	members []*member // of all panels
	coaches []*coach  // one for each worker
}

// recruit makes the members. Those of a stand-in differ from the model's own in their rows alone.
func (p *population) recruit() {
	r := p.run
	nets, _ := r.breedNetworks() // Resolving has built them once.
	for _, panel := range p.panels {
		rows := r.data.scaled(panel.trained).Thinned(seenRows).Rows
		central := p.centralRows(rows)
		for i := range r.cfg.Population {
			m := &member{breed: breeds[i%len(breeds)], net: nets[i%len(breeds)], key: r.key.With(i), rows: rows}
			if m.params = kernel.Floats(m.net.Size); m.central {
				m.rows = central
			}
			if m.halfWired {
				m.unwired = r.wire(i)
			}
			panel.members, p.members = append(panel.members, m), append(p.members, m)
		}
	}
}

func (p *population) centralRows(rows []int) (central []int) {
	distances, row := make([]float64, len(rows)), make([]float32, len(p.units.unit))
	for i := range rows {
		p.units.convert(row, p.run.data.rows.Row(rows[i]))
		kernel.Clamp(row, -trainingReach, trainingReach)
		distances[i] = kernel.Dot(row, row)
	}
	farthest := slices.Sorted(slices.Values(distances))[int(centralShare*float64(len(rows)))]
	for i, distance := range distances {
		if distance <= farthest {
			central = append(central, rows[i])
		}
	}
	return central
}

func (p *population) start() (loop, error) {
	for _, m := range p.members {
		m.initialise()
	}
	p.coaches = make([]*coach, p.run.pool.Threads())
	return p, nil
}

func (p *population) step() (report, error) {
	r, spent := p.run, p.run.spent()
	r.pool.Run(len(p.members), func(worker, i int) {
		if p.coaches[worker] == nil {
			p.coaches[worker] = r.newCoach(p.units)
		}
		p.coaches[worker].train(p.members[i], r.Step, spent)
	})
	work := report{evaluations: r.cfg.Population}
	for _, m := range p.members {
		work.gradients += m.steps
	}
	for _, m := range p.panels[0].members {
		work.loss += m.loss / float64(r.cfg.Population)
	}
	return work, nil
}

func (p *population) state() (state []any) {
	for _, m := range p.members {
		state = append(state, m.params, m.mean, m.square)
	}
	return state
}

func (p *population) finish(bool) (report, error) { return report{}, nil }

// finished returns a panel's members as they go into a model.
func (p *population) finished(of *panel) model.Panel {
	done := model.Panel{Trained: p.run.data.scaled(of.trained)}
	if of.fresh != nil {
		done.Fresh = p.run.data.scaled(of.fresh)
	}
	for _, m := range of.members {
		done.Members = append(done.Members, model.Member{Architecture: m.net.Architecture, Parameters: p.units.rewrite(m.net, m.params)})
	}
	return done
}
