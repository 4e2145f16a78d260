package train

import "github.com/evoae/evoae/internal/model"

// descendByLayer trains a stack by mini-batches. The same rows judge every layer.
func (r *run) descendByLayer() ([]model.Member, error) {
	rows, how := r.split(), r.recipe()
	r.heldOut = rows.heldOut
	return r.fitNetwork(func(r *run, t *target) (filled bool, err error) {
		rows.data, how.objective.Loss = sample{rows: t.rows}, t.loss
		if !t.warm {
			drawWeights(t.net, t.params, t.key)
			startOutputsAtMean(t.net, t.params, t.rows)
		}
		layer := &candidate{net: t.net, recipe: how, key: t.key, params: t.params}
		best, err := r.descendIn(phase{name: t.name, lossName: t.loss.String(), share: t.share}, rows, []*candidate{layer})
		if err == nil && rows.judged() {
			rows.judge = encode(r.pool, t.net, t.params, rows.judge)
		}
		how.shift = 0 // Codes are not images.
		return best != nil, err
	})
}
