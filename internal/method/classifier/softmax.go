package classifier

import (
	"context"
	"fmt"
	"math"

	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/rows"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// softmax is multinomial logistic regression. It works on codes that are
// centred and scaled to a mean variance of 1, so that its penalty means the
// same for any codes, and folds that into the weights that it returns.
type softmax struct {
	pool    *parallel.Pool
	codes   kernel.Matrix
	labels  []int32
	entropy network.CrossEntropy
	classes int
	decay   float64
	mean    []float64
	scale   float64

	// The gradient comes with the loss, and waits for its own call.
	weights  []float32
	gradient []float64
	parts    []softmaxPart
}

// A softmaxPart holds the sums over some of the rows, which one thread finds.
type softmaxPart struct {
	engine          *kernel.Engine
	partial, logits []float32
	gradient        []float64
	loss            float64
}

// newSoftmax prepares to fit the listed rows of a set of codes. classWeights may be nil.
func newSoftmax(pool *parallel.Pool, set *rows.Set, list []int, classes int, decay float64, classWeights []float32) *softmax {
	own := set.Subset(list).All()
	codes, size := own.Input, (set.Width()+1)*classes
	s := &softmax{
		pool: pool, codes: codes, labels: own.Labels, entropy: network.CrossEntropy{ClassWeights: classWeights},
		classes: classes, decay: decay, mean: make([]float64, codes.Cols), scale: 1,
		weights: kernel.Floats(size), gradient: make([]float64, size),
	}
	const mostParts = 8 // They follow from the rows alone, so that threads change no sum.
	for range min(rows.Blocks(codes.Rows), mostParts) {
		s.parts = append(s.parts, softmaxPart{engine: kernel.NewEngine(nil, kernel.Float32), partial: kernel.Floats(size), gradient: make([]float64, size)})
	}
	for i, x := range codes.Data {
		s.mean[i%codes.Cols] += float64(x) / float64(codes.Rows)
	}
	variance := 0.0
	for i, x := range codes.Data {
		d := float64(x) - s.mean[i%codes.Cols]
		variance += d * d / float64(len(codes.Data))
	}
	// Codes that hardly vary hold only rounding, which must not be blown up.
	if variance > 1e-10 {
		s.scale = 1 / math.Sqrt(variance)
	}
	for i, x := range codes.Data {
		codes.Data[i] = float32((float64(x) - s.mean[i%codes.Cols]) * s.scale)
	}
	return s
}

// fit fills layer with the weights and then the biases, unless ctx is cancelled.
// After a few steps it also ends once overdue, if that is not nil, says so.
func (s *softmax) fit(ctx context.Context, layer []float32, steps int, overdue func() bool) (loss float64, err error) {
	const fewestEvaluations = 10
	evaluations := 0
	problem := optimize.Problem{
		Func: s.loss,
		Grad: s.lossGradient,
		Status: func() (optimize.Status, error) {
			if evaluations++; evaluations > fewestEvaluations && overdue != nil && overdue() {
				return optimize.RuntimeLimit, nil
			}
			return optimize.NotTerminated, ctx.Err()
		},
	}
	settings := &optimize.Settings{MajorIterations: steps + 1, GradientThreshold: 1e-6}
	result, err := optimize.Minimize(problem, make([]float64, len(layer)), settings, &optimize.LBFGS{})
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	// A line search that fails has met float32's precision, so its best stands.
	if result == nil || !kernel.Finite(result.F) {
		return 0, fmt.Errorf("the classifier cannot be fitted to these codes: %w", err)
	}
	weights := len(layer) - s.classes
	biases := result.X[weights:]
	for i, w := range result.X[:weights] {
		layer[i] = float32(w * s.scale)
		biases[i%s.classes] -= float64(layer[i]) * s.mean[i/s.classes]
	}
	for i, b := range biases {
		layer[weights+i] = float32(b)
	}
	return result.F, nil
}

// loss is the mean cross-entropy with its penalty.
func (s *softmax) loss(x []float64) float64 {
	count, split := s.codes.Rows, len(x)-s.classes
	sum := 0.0
	clear(s.gradient)
	for i, w := range x {
		if s.weights[i] = float32(w); i < split {
			sum += s.decay * w * w / 2
			s.gradient[i] = s.decay * w
		}
	}
	s.pool.Run(len(s.parts), s.sumPart)
	for _, part := range s.parts {
		sum += part.loss
		floats.Add(s.gradient, part.gradient)
	}
	return sum / float64(count)
}

func (s *softmax) sumPart(_, index int) {
	p, split := &s.parts[index], len(s.weights)-s.classes
	p.loss = 0
	clear(p.gradient)
	for b := index; b < rows.Blocks(s.codes.Rows); b += len(s.parts) {
		lo, hi := rows.Block(s.codes.Rows, b)
		codes, logits := s.codes.RowRange(lo, hi), kernel.Reshape(&p.logits, hi-lo, s.classes)
		p.engine.Multiply(&kernel.Product{C: logits, A: codes, B: kernel.View(s.weights, codes.Cols, s.classes), Bias: s.weights[split:]})
		p.loss += s.entropy.SumAndDelta(logits, s.labels[lo:hi], 1)
		p.engine.Multiply(&kernel.Product{C: kernel.View(p.partial, codes.Cols, s.classes), A: codes.T(), B: logits})
		p.engine.Multiply(&kernel.Product{C: kernel.View(p.partial[split:], 1, s.classes), A: kernel.Ones(hi - lo), B: logits})
		for i, g := range p.partial {
			p.gradient[i] += float64(g)
		}
	}
}

func (s *softmax) lossGradient(gradient, x []float64) {
	for i, w := range x {
		if s.weights[i] != float32(w) {
			s.loss(x)
			break
		}
	}
	for i, g := range s.gradient {
		gradient[i] = g / float64(s.codes.Rows)
	}
}
