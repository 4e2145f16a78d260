package train

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/random"
	"github.com/evoae/evoae/internal/snapshot"
)

// A sample is scaled rows, which nothing may change.
type sample struct {
	rows   kernel.Matrix
	labels []int32 // nil, or each row's class or network.NoLabel
	gaps   []feature.Gap
}

func (j *job) scale(t *feature.Table) (sample, error) {
	m, err := j.schema.Transform(t)
	if err != nil {
		return sample{}, err
	}
	s := sample{rows: kernel.View(m.Values, m.Rows, m.Width), gaps: m.Gaps}
	if j.classifies() {
		s.labels, err = j.schema.Labels(t)
		for i, label := range s.labels {
			s.labels[i] = max(label, network.NoLabel)
		}
	}
	return s, err
}

// subset copies the listed rows and their labels.
func (s sample) subset(rows []int) sample {
	part := sample{rows: gather(kernel.Floats(len(rows)*s.rows.Cols), s.rows, rows)}
	if s.labels != nil {
		part.labels = make([]int32, len(rows))
		for i, row := range rows {
			part.labels[i] = s.labels[row]
		}
	}
	return part
}

// gather copies the listed rows into room.
func gather(room []float32, from kernel.Matrix, rows []int) kernel.Matrix {
	to := kernel.View(room, len(rows), from.Cols)
	for i, row := range rows {
		copy(to.Row(i), from.Row(row))
	}
	return to
}

// A dealer cuts each epoch's own shuffle of the rows into batches of nearly
// equal size. A step's batch follows from the key and the step alone.
type dealer struct {
	key      random.Key
	perEpoch int
	order    []int
	epoch    int
}

func newDealer(key random.Key, rows, batch int) *dealer {
	return &dealer{key: key, perEpoch: kernel.CeilDiv(rows, batch), order: make([]int, rows), epoch: -1}
}

// deal returns the rows of a step, which last until the next call.
func (d *dealer) deal(step int) []int {
	if epoch := step / d.perEpoch; epoch != d.epoch {
		stream := d.key.With(epoch).Stream()
		stream.Permute(d.order)
		d.epoch = epoch
	}
	lo, hi := evenPart(len(d.order), step%d.perEpoch, d.perEpoch)
	return d.order[lo:hi]
}

// evenPart returns the bounds of one of several nearly equal parts of total.
func evenPart(total, part, parts int) (lo, hi int) {
	return part * total / parts, (part + 1) * total / parts
}

// blockRows is the most rows that go through a network at once.
const blockRows = 1024

// block returns one of the kernel.CeilDiv(rows.Rows, blockRows) blocks of rows.
func block(rows kernel.Matrix, i int) kernel.Matrix {
	return rows.RowRange(evenPart(rows.Rows, i, kernel.CeilDiv(rows.Rows, blockRows)))
}

// meanLosses returns the loss per value of each genome on rows, in float32.
func meanLosses(ctx context.Context, pool *parallel.Pool, net *network.Network, loss network.Loss, rows kernel.Matrix, genomes ...[]float32) ([]float64, error) {
	pass := network.NewPass(net, kernel.NewEngine(pool, kernel.Float32))
	var batch network.Batch
	losses := make([]float64, len(genomes))
	for b := range kernel.CeilDiv(rows.Rows, blockRows) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		batch.Set(block(rows, b), block(rows, b), nil)
		for i, genome := range genomes {
			sum := pass.Forward(genome, &batch, network.Objective{Loss: loss, Scale: 1}).Reconstruction
			losses[i] += sum / (float64(rows.Rows) * float64(rows.Cols))
		}
	}
	for i, loss := range losses {
		if !kernel.Finite(loss) {
			losses[i] = math.Inf(1)
		}
	}
	return losses, nil
}

// encode returns the codes of rows.
func encode(pool *parallel.Pool, net *network.Network, params []float32, rows kernel.Matrix) kernel.Matrix {
	codes, predictor := kernel.NewMatrix(rows.Rows, net.Code()), network.NewPredictor(net, params)
	pool.Run(kernel.CeilDiv(rows.Rows, blockRows), func(_, b int) {
		predictor.Encode(block(codes, b).Data, block(rows, b).Data)
	})
	return codes
}

// identity tells whether two runs learn from the same things.
type identity struct {
	Rows       int    `json:"rows"`
	Width      int    `json:"width"`
	Values     string `json:"values"`
	Labels     string `json:"labels"`
	Schema     string `json:"schema"`
	Validation string `json:"validation"`
	From       string `json:"from"`
}

// identity reads all the data, so it waits until a checkpoint needs it.
func (r *run) identity() identity {
	if r.known == nil {
		// Scaling counts in float32, since its last bits may differ between CPUs.
		columns := fmt.Appendf(nil, "%q", r.schema.Classes)
		for _, c := range r.schema.Inputs() {
			columns = fmt.Appendf(columns, "%q %q %v %v", c.Name, c.Categories, float32(c.Offset), float32(c.Scale))
		}
		r.known = &identity{
			Rows: r.data.rows.Rows, Width: r.data.rows.Cols,
			Values: digest(r.data.rows.Data), Labels: digest(r.data.labels), Schema: digest(columns),
			Validation: digest(r.validation.rows.Data, r.validation.labels), From: r.fromDigest,
		}
	}
	return *r.known
}

func digest(values ...any) string {
	sum := sha256.New()
	_ = snapshot.Write(sum, values...) // A hash takes all bytes.
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (now identity) differenceFrom(then identity) string {
	switch {
	case now.Rows != then.Rows || now.Width != then.Width:
		return fmt.Sprintf("the data had %d rows of %d values and now has %d of %d", then.Rows, then.Width, now.Rows, now.Width)
	case now.From != then.From:
		return "the model of --from differs"
	case now.Values != then.Values:
		return "the data's values differ"
	case now.Labels != then.Labels:
		return "the labels differ"
	case now.Schema != then.Schema:
		return "the data's columns, their scaling or the classes differ"
	case now.Validation != then.Validation:
		return "the validation rows differ"
	}
	return ""
}
