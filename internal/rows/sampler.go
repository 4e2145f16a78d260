package rows

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/random"
)

// A Sampler chooses the rows of each step's batch. They follow from the step
// alone, and last until the next call.
type Sampler interface{ Rows(step int) []int }

type epochs struct {
	key          random.Key
	list         []int
	perEpoch     int
	order, batch []int
	epoch        int
}

// Epochs cuts each epoch's own shuffle of the listed rows into batches of nearly equal size, at most batch.
func Epochs(key random.Key, list []int, batch int) Sampler {
	return &epochs{key: key, list: list, perEpoch: kernel.CeilDiv(len(list), batch), order: make([]int, len(list)), epoch: -1}
}

func (e *epochs) Rows(step int) []int {
	if epoch := step / e.perEpoch; epoch != e.epoch {
		stream := e.key.With(epoch).Stream()
		stream.Permute(e.order)
		e.epoch = epoch
	}
	lo, hi := evenPart(len(e.order), step%e.perEpoch, e.perEpoch)
	e.batch = e.batch[:0]
	for _, i := range e.order[lo:hi] {
		e.batch = append(e.batch, e.list[i])
	}
	return e.batch
}

type bootstrap struct {
	key         random.Key
	list, batch []int
}

// Bootstrap draws each batch from the listed rows with replacement. Its work does not grow with the list.
func Bootstrap(key random.Key, list []int, batch int) Sampler {
	return &bootstrap{key, list, make([]int, batch)}
}

func (b *bootstrap) Rows(step int) []int {
	stream := b.key.With(step).Stream()
	for i := range b.batch {
		b.batch[i] = b.list[stream.IntN(len(b.list))]
	}
	return b.batch
}

type mixture struct {
	samplers []Sampler
	batch    []int
}

// Mix joins a batch of each sampler.
func Mix(samplers ...Sampler) Sampler { return &mixture{samplers: samplers} }

func (m *mixture) Rows(step int) []int {
	m.batch = m.batch[:0]
	for _, s := range m.samplers {
		m.batch = append(m.batch, s.Rows(step)...)
	}
	return m.batch
}
