package study

import (
	"context"
	"slices"
	"time"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/parallel"
	"github.com/evoae/evoae/internal/pca"
	"github.com/evoae/evoae/internal/train"
)

// A linear baseline is PCA. The mean row is PCA with one component of zeros: its code tells
// nothing, so it reconstructs the mean and predicts the commonest class.
type linear struct {
	*pca.PCA
	pool *parallel.Pool
	rows *Rows
	// softmax is nil, or the classifier's weights and then its biases.
	softmax []float32
}

// fitLinear fits PCA, or the mean row if code is 0.
func fitLinear(ctx context.Context, pool *parallel.Pool, rows *Rows, code int) (*linear, error) {
	scaled, err := rows.schema.Transform(rows.train)
	if err != nil {
		return nil, err
	}
	l, x := &linear{pool: pool, rows: rows}, view(scaled)
	if code == 0 {
		l.PCA = &pca.PCA{Mean: meanRow(x), Components: kernel.NewMatrix(1, x.Cols)}
		return l, nil
	}
	l.PCA, err = pca.Fit(ctx, pool, x, min(code, x.Cols))
	return l, err
}

func view(m *feature.Matrix) kernel.Matrix { return kernel.View(m.Values, m.Rows, m.Width) }

func meanRow(x kernel.Matrix) []float32 {
	sums := make([]float64, x.Cols)
	for row := range x.Rows {
		for column, value := range x.Row(row) {
			sums[column] += float64(value)
		}
	}
	mean := make([]float32, x.Cols)
	for column, sum := range sums {
		mean[column] = float32(sum / float64(x.Rows))
	}
	return mean
}

// reconstruct clips to [0, 1] where the training values lie there, as a network's sigmoid does.
func (l *linear) reconstruct(block *feature.Matrix) []float32 {
	rebuilt := kernel.NewMatrix(block.Rows, block.Width)
	l.Reconstruct(l.pool, rebuilt, view(block))
	if l.rows.schema.Unit {
		kernel.Clamp(rebuilt.Data, 0, 1)
	}
	return rebuilt.Data
}

// labelledCodes returns the codes and classes of the rows that have a label.
func (l *linear) labelledCodes(t *feature.Table) (codes kernel.Matrix, classes []int32, err error) {
	labels, err := l.rows.schema.Labels(t)
	if err != nil {
		return codes, nil, err
	}
	var labelled []int
	for row, class := range labels {
		if class != feature.Unlabelled {
			labelled, classes = append(labelled, row), append(classes, class)
		}
	}
	codes, done := kernel.NewMatrix(len(labelled), l.Components.Rows), 0
	err = l.rows.eachBlock(t.Select(labelled), func(block *feature.Matrix) {
		l.Encode(l.pool, codes.RowRange(done, done+block.Rows), view(block))
		done += block.Rows
	})
	return codes, classes, err
}

func (l *linear) fitClassifier(ctx context.Context) error {
	codes, classes, err := l.labelledCodes(l.rows.train)
	if err == nil && classes != nil {
		l.softmax, err = train.FitSoftmax(ctx, l.pool, codes, classes, len(l.rows.schema.Classes))
	}
	return err
}

func (l *linear) measureAccuracy(measures map[Measure]float64, p part) error {
	codes, classes, err := l.labelledCodes(p.table)
	if err != nil || classes == nil {
		return err
	}
	count := len(l.rows.schema.Classes)
	weights, logits := kernel.View(l.softmax, codes.Cols, count), kernel.NewMatrix(codes.Rows, count)
	kernel.NewEngine(l.pool, kernel.Float32).Multiply(&kernel.Product{C: logits, A: codes, B: weights, Bias: l.softmax[len(weights.Data):]})
	right := 0
	for row, class := range classes {
		if scores := logits.Row(row); slices.Index(scores, slices.Max(scores)) == int(class) {
			right++
		}
	}
	measures[p.accuracy] = float64(right) / float64(len(classes))
	return nil
}

func (l *linear) measureError(measures map[Measure]float64, p part, metric string) error {
	var squared, absolute float64
	err := l.rows.eachBlock(p.table, func(block *feature.Matrix) {
		rebuilt := l.reconstruct(block)
		squared += kernel.MSE.Sum(kernel.Linear, rebuilt, block.Values)
		absolute += kernel.MAE.Sum(kernel.Linear, rebuilt, block.Values)
	})
	if err != nil {
		return err
	}
	values := float64(p.table.Len()) * float64(l.rows.schema.Width())
	measures[p.error], err = errorIn(metric, squared/values, absolute/values)
	return err
}

// measureLinear fits the mean row, or PCA if config has a code, and takes its measures.
func measureLinear(ctx context.Context, rows *Rows, config evoae.Config, metric string) (map[Measure]float64, error) {
	pool := parallel.NewPool(config.Threads)
	defer pool.Close()
	start := time.Now()
	l, err := fitLinear(ctx, pool, rows, config.Code)
	if err == nil && config.Task != "anomaly" {
		err = l.fitClassifier(ctx)
	}
	measures := map[Measure]float64{Seconds: time.Since(start).Seconds(), ZeroShare: 0, Evaluations: 0, GradientSteps: 0}
	for _, p := range rows.parts() {
		if err == nil {
			err = l.measureError(measures, p, metric)
		}
		if err == nil && l.softmax != nil {
			err = l.measureAccuracy(measures, p)
		}
	}
	return measures, err
}
