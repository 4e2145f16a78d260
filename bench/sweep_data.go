package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
)

// A workload is the shape of some generated rows, and of a network for them.
type workload struct {
	rows, columns int
	sparse        bool
	// used, if not zero, is the number of rows that a trained model is given.
	used int

	// hidden lists the encoder's widths, and sparseHidden those for sparse rows.
	hidden, sparseHidden []int
	sparsity             float64
}

// reshaped gives every hidden layer the same width.
func (w workload) reshaped(rows, columns, width int) workload {
	shape := workload{rows: rows, columns: columns}
	for range w.hidden {
		shape.hidden = append(shape.hidden, width)
	}
	return shape
}

// greatest is the limit of the generated values, which start at zero.
const greatest = 255

// generate returns rows that depend on a few hidden causes and on noise, and a
// class for each. More rows of a shape begin with the same ones.
func (w workload) generate() (values []float32, labels []string) {
	const causes, sparseFrom = 6, 0.9
	random := rand.New(rand.NewPCG(1, 2))
	effects, row := make([][causes]float64, w.columns), [causes]float64{}
	draw := func(into *[causes]float64) {
		for i := range into {
			into[i] = random.NormFloat64()
		}
	}
	for i := range effects {
		draw(&effects[i])
	}
	for range cmp.Or(w.used, w.rows) {
		draw(&row)
		for _, effect := range effects {
			sum := random.Float64() - 0.5
			for i := range row {
				sum += effect[i] * row[i] / 2
			}
			value := math.Round(100*greatest*(0.5+sum/(2+2*math.Abs(sum)))) / 100
			if w.sparse {
				value = math.Round(greatest * min(max(sum-sparseFrom, 0), 1))
			}
			values = append(values, float32(value))
		}
		labels = append(labels, fmt.Sprint("class", slices.Index(row[:], slices.Max(row[:]))))
	}
	return values, labels
}

// once returns the path of a file in the bench's folder, which write makes if it is not there yet.
func (s *sweep) once(name string, write func(w io.Writer) error) (string, error) {
	path := s.path(name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, atomicfile.Write(path, write)
}

func (w workload) fileName(extension string) string {
	return fmt.Sprintf("%dx%d-%t.%s", cmp.Or(w.used, w.rows), w.columns, w.sparse, extension)
}

func (s *sweep) dataFile(c cell) (string, error) {
	return s.once(c.data.fileName(c.format), func(w io.Writer) error {
		values, _ := c.data.generate()
		return writeValues(w, c.format, values, c.data.columns)
	})
}

func writeValues(w io.Writer, format string, values []float32, columns int) error {
	table, err := feature.FromMatrix(values, columns)
	if err != nil {
		return err
	}
	writer, err := dataset.NewWriter(w, "rows."+format)
	if err != nil {
		return err
	}
	return errors.Join(writer.Write(table), writer.Close())
}

func (s *sweep) labelsFile(data workload) (string, error) {
	return s.once(data.fileName("labels"), func(w io.Writer) error {
		_, labels := data.generate()
		_, err := fmt.Fprintln(w, strings.Join(labels, "\n"))
		return err
	})
}

// table returns the rows in memory, with their classes if labelled.
func (w workload) table(labelled bool) (*feature.Table, error) {
	values, labels := w.generate()
	table, err := feature.FromMatrix(values, w.columns)
	if err != nil || !labelled {
		return table, err
	}
	return table.WithLabels(labels)
}

// scale keeps the zeros of sparse rows, as evoae does for images.
func (w workload) scale() string {
	if w.sparse {
		return fmt.Sprint(greatest)
	}
	return ""
}

// modelFile returns a briefly trained model with a classifier, or one for anomalies.
func (s *sweep) modelFile(data workload, anomalies bool) (string, error) {
	data.rows, data.used = 500, 0
	config := evoae.Config{Method: "adam", Hidden: data.hidden, Sparsity: data.sparsity, Scale: data.scale(), Generations: 20}
	if anomalies {
		config = evoae.Config{Task: "anomaly", Scale: data.scale(), Generations: 1}
	}
	return s.once(fmt.Sprint(data.fileName("model"), config.Hidden, config.Sparsity), func(w io.Writer) error {
		table, err := data.table(!anomalies)
		if err != nil {
			return err
		}
		m, err := evoae.Train(s.Context(), table, config)
		if err == nil {
			_, err = m.WriteTo(w)
		}
		return err
	})
}
