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
	data             sample
	trained, heldOut []int // of data
	// judge holds the held-out or the validation rows. It may be empty.
	judge kernel.Matrix
	// repeats and judgeRepeats are nil, or count each row of data and of judge; see repeatsOf.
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
		return split{data: r.data, trained: order, judge: r.validation.rows}
	}
	heldOut := order[:count]
	slices.Sort(heldOut)
	return split{data: r.data, trained: order[count:], heldOut: heldOut, judge: r.data.subset(heldOut).rows}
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
func (r *run) newFeeder(data sample, key random.Key, batch int, lists ...[]int) *feeder {
	f := &feeder{data: data, image: r.schema.Image, key: key}
	share := kernel.CeilDiv(batch, len(lists))
	for i, rows := range lists {
		f.sources = append(f.sources, source{rows, newDealer(key.With(dealStream, i), len(rows), share)})
	}
	most := share * len(lists)
	f.input, f.target, f.labels = kernel.Floats(most*data.rows.Cols), kernel.Floats(most*data.rows.Cols), make([]int32, most)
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
			if draw := stream.Float64(); draw < shift {
				shiftImage(dst, src, f.image, pickMove(draw, &stream))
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

// A move is a step of at most one pixel to the right and down.
type move struct{ right, down int }

// Up to the share lightShift of the images move straight, and any further ones diagonally.
const lightShift, heavyShift = 0.4, 0.75

func pickMove(draw float64, stream *random.Stream) move {
	if draw < lightShift {
		return [...]move{{0, -1}, {0, 1}, {-1, 0}, {1, 0}}[stream.IntN(4)]
	}
	return [...]move{{-1, -1}, {-1, 1}, {1, -1}, {1, 1}}[stream.IntN(4)]
}

// shiftImage moves src into dst. The edge that it uncovers repeats its neighbours.
func shiftImage(dst, src []float32, image *feature.Image, m move) {
	line, pixel := image.Width*image.Channels, image.Channels
	for y := range image.Height {
		to, from := dst[y*line:][:line], src[min(max(y-m.down, 0), image.Height-1)*line:][:line]
		copy(to, from)
		if m.right > 0 {
			copy(to[pixel:], from)
		} else if m.right < 0 {
			copy(to, from[pixel:])
		}
	}
}
