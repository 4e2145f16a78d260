package format

import (
	"fmt"

	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/memory"
)

// Limits on input. Past them a file is refused before it can fill the memory.
const (
	MaxCellBytes = 1 << 20
	MaxLineBytes = 16 << 20
	// maxHeldBytes limits what must be unpacked whole before it can be read: a
	// Fortran-order array, and Parquet or a zip that is no plain file.
	maxHeldBytes = 2_000_000_000
	// maxCells limits a table that is read whole. A stream may be of any length.
	maxCells = 2_000_000_000
	// Packed text, whose number of cells is unknown until its end, may unpack to
	// freeUnpackedBytes, and beyond that to maxUnpackRatio times its packed size.
	freeUnpackedBytes = 1 << 30
	maxUnpackRatio    = 300
)

// The errors for passing a limit. ErrLongCell lacks the place of the cell.
var (
	errHeldBytes   = fmt.Errorf("it unpacks to more than %d bytes, which is the limit", maxHeldBytes)
	ErrLongCell    = fmt.Errorf("the cell is longer than %d bytes, which is the limit", MaxCellBytes)
	errUnpackRatio = fmt.Errorf("it unpacks to more than %d GiB and %d times its size, which is the limit", freeUnpackedBytes>>30, maxUnpackRatio)
)

// ChunkCells is about how many cells a block or a streamed chunk holds.
const ChunkCells = 1 << 18

// ChunkRows returns the rows of a block of that width.
func ChunkRows(width int) int { return max(1, ChunkCells/width) }

// CheckColumns refuses a table that is too wide.
func CheckColumns(name string, columns int) error {
	if columns > cells.MaxColumns {
		return fmt.Errorf("%s has more than %d columns, which is the limit", name, cells.MaxColumns)
	}
	return nil
}

// CheckCells refuses a table that is too large to read whole on any machine.
func CheckCells(name string, rows, columns int) error {
	if rows > maxCells/max(columns, 1) {
		return fmt.Errorf("%s has more than %d cells, which is the limit for a table that is read whole", name, maxCells)
	}
	return nil
}

// CheckMemory refuses to hold so many bytes of a file if this machine cannot.
func CheckMemory(name string, bytes int64) error {
	if err := memory.Check(bytes); err != nil {
		return fmt.Errorf("%s is too large: reading it %w; use a sample of it", name, err)
	}
	return nil
}

// CheckUnpacked refuses text that unpacks to too much.
func CheckUnpacked(packed, unpacked int64) error {
	if unpacked < 0 || unpacked > freeUnpackedBytes && unpacked/maxUnpackRatio > packed {
		return errUnpackRatio
	}
	return nil
}

// Guard runs a decoder, and turns its panic on a damaged file into an error.
func Guard(decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged (%v)", cause)
		}
	}()
	return decode()
}
