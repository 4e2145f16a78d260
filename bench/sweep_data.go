package main

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
)

// A workload is the shape of some generated rows, and of a network for them.
type workload struct {
	rows, columns int
	kind          kind
	// height is that of images.
	height int
	// used, if not zero, is the number of rows that a trained model is given.
	used int

	// hidden lists the encoder's widths, and sparseHidden those for sparse rows.
	hidden, sparseHidden []int
	sparsity             float64
}

// A kind says what is special about the rows.
type kind int

const (
	plain kind = iota
	mostlyZero
	withGaps      // in a fifth of the cells
	withAnomalies // one row in a hundred is far out, and has the label "bad"
	inTime        // the causes change slowly, and now and then one jumps
	inColour      // images
)

// fewestRows fill the longest window of a series.
func (k kind) fewestRows() int { return map[kind]int{inTime: 300}[k] }

func photos(count, height, width int) workload {
	return workload{rows: count, columns: 3 * height * width, height: height, kind: inColour}
}

func (w workload) count() int { return cmp.Or(w.used, w.rows) }

// reshaped gives every hidden layer the same width.
func (w workload) reshaped(rows, columns, width int) workload {
	shape := workload{rows: rows, columns: columns, kind: w.kind}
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
	if values = make([]float32, 0, w.count()*w.columns); w.kind == inColour {
		for _, level := range wanderingPixels(w.count() * w.columns) {
			values = append(values, float32(level))
		}
		return values, nil
	}
	random := rand.New(rand.NewPCG(1, 2))
	effects, row := make([][causes]float64, w.columns), [causes]float64{}
	draw := func(into *[causes]float64, kept, deviation float64) {
		for i := range into {
			into[i] = kept*into[i] + deviation*random.NormFloat64()
		}
	}
	for i := range effects {
		draw(&effects[i], 0, 1)
	}
	for i := range w.count() {
		odd := w.kind == withAnomalies && (i%100 == 0 || i < 3) || w.kind == inTime && i%2500 == 2499
		switch {
		case odd:
			draw(&row, 0, 4)
		case w.kind == inTime:
			draw(&row, 0.96, 0.28)
		default:
			draw(&row, 0, 1)
		}
		for _, effect := range effects {
			sum := random.Float64() - 0.5
			for i := range row {
				sum += effect[i] * row[i] / 2
			}
			value := math.Round(100*greatest*(0.5+sum/(2+2*math.Abs(sum)))) / 100
			if w.kind == mostlyZero {
				value = math.Round(greatest * min(max(sum-sparseFrom, 0), 1))
			} else if w.kind == withGaps && random.IntN(5) == 0 {
				value = math.NaN()
			}
			values = append(values, float32(value))
		}
		if labels = append(labels, fmt.Sprint("class", slices.Index(row[:], slices.Max(row[:])))); w.kind == withAnomalies {
			labels[i] = map[bool]string{true: "bad", false: "ok"}[odd]
		}
	}
	return values, labels
}

// table returns the rows in memory, with their classes if labelled.
func (w workload) table(labelled bool) (*feature.Table, error) {
	values, labels := w.generate()
	table, err := w.tableOf(values)
	if err != nil || !labelled {
		return table, err
	}
	return table.WithLabels(labels)
}

func (w workload) tableOf(values []float32) (*feature.Table, error) {
	if w.kind != inColour {
		return feature.FromMatrix(values, w.columns)
	}
	pixels := make([]uint8, len(values))
	for i, v := range values {
		pixels[i] = uint8(v)
	}
	return feature.FromImages(pixels, feature.Image{Height: w.height, Width: w.columns / w.height / 3, Channels: 3, Max: greatest})
}

// scale keeps the zeros of sparse rows, as evoae does for images.
func (w workload) scale() string {
	if w.kind == mostlyZero {
		return fmt.Sprint(greatest)
	}
	return ""
}

func (w workload) fileName(extension string) string {
	return fmt.Sprintf("%dx%d-%d.%s", w.count(), w.columns, w.kind, extension)
}

// once returns the path of a file in the bench's folder, which write makes if it is not there yet.
// A failure is the cell's.
func (s *sweep) once(name string, write func(w io.Writer) error) string {
	path := s.path(filepath.Base(name))
	if _, err := os.Stat(path); err != nil {
		s.fail(atomicfile.Write(path, write))
	}
	return path
}

func (s *sweep) dataFile(c cell) string {
	return s.once(c.data.fileName(c.format), func(w io.Writer) error {
		table, err := c.data.table(false)
		if err != nil {
			return err
		}
		return writeRows(w, c.format, table)
	})
}

func writeRows(w io.Writer, format string, table *feature.Table) error {
	writer, err := dataset.NewWriter(w, "rows."+format)
	if err != nil {
		return err
	}
	return errors.Join(writer.Write(table), writer.Close())
}

// rawFile holds the rows as bare float32, for a peer.
func (s *sweep) rawFile(data workload) string {
	return s.once(data.fileName("raw"), func(w io.Writer) error {
		values, _ := data.generate()
		return binary.Write(w, binary.LittleEndian, values)
	})
}

func (s *sweep) labelsFile(data workload) string {
	return s.once(data.fileName("labels"), func(w io.Writer) error {
		_, labels := data.generate()
		_, err := fmt.Fprintln(w, strings.Join(labels, "\n"))
		return err
	})
}
