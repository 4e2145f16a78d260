package train

import (
	"fmt"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/random"
)

// The random streams of mini-batch training, under the run's or a candidate's key.
const (
	splitStream = -2 - iota
	dealStream
	disturbStream
	basisStream
	finetuneStream
	crossoverStream
)

// A split divides the rows into those that train and those that judge.
type split struct {
	trained, heldOut []int // of run.data
	// judge holds the held-out or the validation rows. It may be empty.
	judge kernel.Matrix
	// repeats and judgeRepeats are nil, or count each row of run.data and of judge; see repeatsOf.
	repeats, judgeRepeats []int
}

// split holds out random rows, and of those first the ones that cost no label.
func (r *run) split() split {
	order := make([]int, r.data.rows.Rows)
	stream := r.key.With(splitStream).Stream()
	stream.Permute(order)
	if r.data.labels != nil {
		slices.SortStableFunc(order, byLabel(r.data.labels))
	}
	count := r.heldOutRows()
	if count == 0 {
		return split{trained: order, judge: r.validation.rows}
	}
	heldOut := order[:count]
	slices.Sort(heldOut)
	return split{trained: order[count:], heldOut: heldOut, judge: r.data.subset(heldOut).rows}
}

func (s split) judged() bool { return s.judge.Rows > 0 }

func (s split) describe() string {
	if s.heldOut == nil {
		return fmt.Sprintf("the %d validation rows", s.judge.Rows)
	}
	return fmt.Sprintf("%d held-out rows", s.judge.Rows)
}

// A feeder makes the batches of one learner. A batch follows from the step alone.
type feeder struct {
	data  sample
	image *feature.Image
	key   random.Key
	// Each batch takes its share from every source.
	sources []source
	// repeats is nil or as in a split, and batchRepeats holds those of the last batch.
	repeats, batchRepeats []int

	input, target []float32
	labels        []int32
	batch         network.Batch
}

type source struct {
	rows   []int
	dealer *dealer
}

// newFeeder divides batches of up to the given size evenly among the lists of rows.
func (r *run) newFeeder(key random.Key, batch int, lists ...[]int) *feeder {
	f := &feeder{data: r.data, image: r.schema.Image, key: key}
	share := ceilDiv(batch, len(lists))
	for i, rows := range lists {
		f.sources = append(f.sources, source{rows, newDealer(key.With(dealStream, i), len(rows), share)})
	}
	most := share * len(lists)
	f.input, f.target, f.labels = kernel.Floats(most*r.data.rows.Cols), kernel.Floats(most*r.data.rows.Cols), make([]int32, most)
	return f
}

// feed returns a step's batch and its number of rows. It shifts the given share
// of the images, and adds noise to the input alone.
func (f *feeder) feed(step int, shift, noise float64) (*network.Batch, int) {
	key, width, count := f.key.With(disturbStream, step), f.data.rows.Cols, 0
	stream := key.Stream()
	f.batchRepeats = f.batchRepeats[:0]
	for _, s := range f.sources {
		for _, i := range s.dealer.deal(step) {
			dst, src := f.target[count*width:][:width], f.data.rows.Row(s.rows[i])
			if stream.Float64() < shift {
				shiftImage(dst, src, f.image, stream.IntN(directions))
			} else {
				copy(dst, src)
			}
			if f.data.labels != nil {
				f.labels[count] = f.data.labels[s.rows[i]]
			}
			if f.repeats != nil {
				f.batchRepeats = append(f.batchRepeats, f.repeats[s.rows[i]])
			}
			count++
		}
	}
	target := kernel.View(f.target, count, width)
	input := target
	if noise > 0 {
		input = kernel.View(f.input, count, width)
		kernel.Normal(input.Data, key.With(0))
		kernel.Combine(input.Data, float32(noise), input.Data, 1, target.Data)
	}
	f.batch.Set(input, target, f.labels[:count])
	return &f.batch, count
}

// The directions of a shift.
const (
	shiftUp = iota
	shiftDown
	shiftLeft
	shiftRight
	directions
)

// shiftImage moves src by one pixel. The edge that it uncovers keeps its values.
func shiftImage(dst, src []float32, image *feature.Image, direction int) {
	run, pixel := len(src), image.Width*image.Channels
	if direction == shiftLeft || direction == shiftRight {
		run, pixel = pixel, image.Channels
	}
	copy(dst, src)
	for at := 0; at < len(src); at += run {
		if direction == shiftUp || direction == shiftLeft {
			copy(dst[at:], src[at+pixel:at+run])
		} else {
			copy(dst[at+pixel:at+run], src[at:])
		}
	}
}
