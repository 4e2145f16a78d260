package main

import (
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
)

// MNIST's files, and its pixels in an image.
const (
	trainingImages = "train-images-idx3-ubyte.gz"
	testImages     = "t10k-images-idx3-ubyte.gz"
	pixels         = 28 * 28
)

// writeTable writes a CSV file with a header, and with cells from a seeded generator.
func writeTable(path string, rows, columns int, appendCell func([]byte, *rand.Rand) []byte) error {
	random := rand.New(rand.NewPCG(1, 2))
	return atomicfile.Write(path, func(w io.Writer) error {
		var line []byte
		for row := range rows + 1 {
			line = line[:0]
			for column := range columns {
				if row == 0 {
					line = fmt.Append(line, "c", column)
				} else {
					line = appendCell(line, random)
				}
				line = append(line, ',')
			}
			line[len(line)-1] = '\n'
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
		return nil
	})
}

// writeNormal writes an npy file of normal draws.
func writeNormal(path string, rows, columns int) error {
	values, random := make([]float32, max(rows*columns, 0)), rand.New(rand.NewPCG(1, 0))
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	table, err := feature.FromMatrix(values, columns)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error { return writeRows(w, "npy", table) })
}

// writeFirstImages copies the first of MNIST's training images to an IDX file.
func writeFirstImages(path, folder string, count uint32) error {
	file, err := os.Open(filepath.Join(folder, trainingImages))
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	const headerSize, countAt = 16, 4
	data := make([]byte, headerSize+count*pixels)
	if _, err := io.ReadFull(unpacked, data); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	binary.BigEndian.PutUint32(data[countAt:], count)
	return os.WriteFile(path, data, 0o600)
}
