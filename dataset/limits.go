package dataset

import (
	"fmt"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/memory"
)

// Limits on input. Past them a file is refused before it can fill the memory.
const (
	maxColumns   = cells.MaxColumns
	maxCellBytes = 1 << 20
	maxLineBytes = 16 << 20
	// maxCells limits a table that is read whole. A stream may be of any length.
	maxCells = 2_000_000_000
	// maxImagePixels limits one image file before it is resized.
	maxImagePixels = 64_000_000
	// Compressed data may unpack to freeUnpackedBytes, and beyond that to
	// maxUnpackRatio times its packed size. Gzipped text that is streamed is exempt.
	freeUnpackedBytes = 32 << 20
	maxUnpackRatio    = 300
	// maxHeldBytes limits what must be unpacked whole before it can be read: a
	// workbook, a Fortran-order array, and Parquet or npz that is no plain file.
	maxHeldBytes = 2_000_000_000
)

// chunkCells is about how many cells a block or a streamed chunk holds.
const chunkCells = 1 << 18

// maxPadding limits the empty cells that a block's rows may leave unwritten,
// which take memory but no room in the file.
const maxPadding = 8 * chunkCells

func chunkRows(width int) int { return max(1, chunkCells/width) }

func checkColumns(name string, columns int) error {
	if columns > maxColumns {
		return fmt.Errorf("%s has more than %d columns, which is the limit", name, maxColumns)
	}
	return nil
}

func checkCells(name string, rows, columns int) error {
	if rows > maxCells/max(columns, 1) {
		return fmt.Errorf("%s has more than %d cells, which is the limit for a table that is read whole", name, maxCells)
	}
	return nil
}

// A memoryBudget stops the reading of a whole table before the memory runs out.
type memoryBudget struct{ bytes, checked int64 }

func (m *memoryBudget) add(name string, b *cells.Block) error {
	const step, wordBytes = 32 << 20, 32
	m.bytes += int64(len(b.Bytes) + 4*len(b.Singles) + 8*len(b.Doubles) + wordBytes*len(b.Words))
	if m.bytes < m.checked+step {
		return nil
	}
	m.checked = m.bytes
	if err := memory.Check(m.bytes * 3 / 2); err != nil { // whoever reads it will scale it too
		return fmt.Errorf("%s is too large to read whole: a part of it already %w; train on a sample of it", name, err)
	}
	return nil
}

var (
	errUnpackRatio = fmt.Errorf("it unpacks to more than %d MiB and %d times its size, which is the limit", freeUnpackedBytes>>20, maxUnpackRatio)
	errHeldBytes   = fmt.Errorf("it unpacks to more than %d bytes, which is the limit", maxHeldBytes)
	errLongCell    = fmt.Errorf("the cell is longer than %d bytes, which is the limit", maxCellBytes)
)

func checkUnpacked(packed, unpacked int64) error {
	if unpacked < 0 || unpacked > freeUnpackedBytes && unpacked/maxUnpackRatio > packed {
		return errUnpackRatio
	}
	return nil
}

// guard runs a library's decoder, and turns its panic on a damaged file into an error.
func guard(decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged (%v)", cause)
		}
	}()
	return decode()
}
