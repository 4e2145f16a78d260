package optimize

import (
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// GA is a real-coded genetic algorithm. Two tournaments among the last
// generation and the elites pick a child's parents. Blend crossover (BLX-α) draws
// each gene from the parents' interval, widened by alpha on both sides. Mutation
// draws a gene afresh around the first generation's centre.
//
// Okada (2020) compares PSO with a GA but does not describe it, so the defaults
// are this package's own, chosen to give that paper's errors.
func GA() Method {
	return Method{
		Name: "ga", Summary: "genetic algorithm with blend crossover",
		Population: 100, MinPopulation: 2,
		Settings: []Setting{
			{Name: "tournament", Help: "rivals drawn for each parent, at most the population", Default: 10, Min: 1, Max: largestSetting, Whole: true},
			{Name: "elites", Help: "best genomes that outlive their generation, at most the population", Default: 2, Max: largestSetting, Whole: true},
			{Name: "alpha", Help: "how far a gene may lie outside its parents' interval", Default: 0.5, Max: 100},
			{Name: "mutation", Help: "chance that a gene is drawn afresh", Default: 0.002, Max: 1},
			{Name: "mutation-spread", Help: "standard deviation of such a gene, as a multiple of spread", Default: 1.5, Max: 100},
			spreadSetting(),
		},
		Defaults: func(dimension int, width float64) Defaults {
			return scaled(width, map[string]float64{"spread": coveringSpread * width, "mutation": 0.5 / float64(dimension)})
		},
		Vectors: func(p Problem) int { return 2*p.Population + gaElites(p) + 1 },
		New:     newGA,
	}
}

func gaElites(p Problem) int { return min(int(p.Settings["elites"]), p.Population) }

type ga struct {
	run
	tournament, elites int
	alpha, deviation   float32
	logIntact          float64 // of the chance that a gene does not mutate
	children           [][]float32
	adults             scored // the last generation, then the elites
}

func newGA(p Problem) (Optimizer, error) {
	o := &ga{run: newRun(p), tournament: min(int(p.Settings["tournament"]), p.Population), elites: gaElites(p)}
	o.alpha, o.deviation = o.setting("alpha"), o.setting("mutation-spread")*o.setting("spread")
	o.logIntact = math.Log1p(-p.Settings["mutation"])
	o.children, o.adults = o.vectors(p.Population), o.scored(p.Population+o.elites)
	return o, nil
}

func (o *ga) Ask(i int) []float32 {
	child := o.children[i]
	if o.generation == 0 {
		return o.scatter(child, i)
	}
	key := o.key(i)
	choice := key.Stream()
	kernel.Interpolate(child, o.parent(&choice), o.parent(&choice), key.With(0), o.alpha, o.Lower, o.Upper)
	for gene := o.intactGenes(&choice); gene < o.Dimension; gene += 1 + o.intactGenes(&choice) {
		o.draw(child[gene:gene+1], o.centre[gene:gene+1], key.With(1, gene), o.deviation)
	}
	return child
}

func (o *ga) parent(choice *random.Stream) []float32 {
	rivals := len(o.adults.genomes)
	if o.generation == 1 { // no genome has outlived a generation yet
		rivals = o.Population
	}
	winner := choice.IntN(rivals)
	for range o.tournament - 1 {
		if rival := choice.IntN(rivals); o.adults.losses[rival] < o.adults.losses[winner] {
			winner = rival
		}
	}
	return o.adults.genomes[winner]
}

// intactGenes draws the distance to the next mutation, which spares a draw for each gene.
func (o *ga) intactGenes(choice *random.Stream) int {
	if o.logIntact == 0 {
		return o.Dimension
	}
	return int(min(math.Log1p(-choice.Float64())/o.logIntact, float64(o.Dimension)))
}

func (o *ga) Tell(losses []float64) {
	o.adults.keepBest(o.elites)
	for i, loss := range losses {
		o.adults.genomes[i], o.children[i] = o.children[i], o.adults.genomes[i]
		o.adults.losses[i] = loss
	}
	o.generation++
}

func (o *ga) State() []any { return o.state(o.adults.genomes, o.adults.losses) }
