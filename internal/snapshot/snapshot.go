// Package snapshot streams a run's state as bare little-endian numbers. Vectors
// pass through one small buffer: encoding/binary alone would leave garbage as
// large as the state, which doubles a process's memory until it is collected.
package snapshot

import (
	"encoding/binary"
	"io"
	"slices"
)

// A Saver is state that writes and reads itself.
type Saver interface {
	Save(io.Writer) error
	Restore(io.Reader) error
}

const floatsAtOnce = 4 << 10

// Write writes values, each a Saver or what [binary.Write] takes: fixed-size
// numbers (int64, not int), and slices of, structs of and pointers to them.
func Write(w io.Writer, values ...any) error {
	return each(values, func(s Saver) error { return s.Save(w) },
		func(value any) error { return binary.Write(w, binary.LittleEndian, value) },
		func(piece []float32, bytes []byte) error {
			_, _ = binary.Encode(bytes, binary.LittleEndian, piece) // The sizes agree.
			_, err := w.Write(bytes)
			return err
		})
}

// Read overwrites values with what Write wrote, and reads no further.
func Read(r io.Reader, values ...any) error {
	return each(values, func(s Saver) error { return s.Restore(r) },
		func(value any) error { return binary.Read(r, binary.LittleEndian, value) },
		func(piece []float32, bytes []byte) error {
			_, err := io.ReadFull(r, bytes)
			_, _ = binary.Decode(bytes, binary.LittleEndian, piece) // The sizes agree.
			return err
		})
}

func each(values []any, own func(Saver) error, plain func(any) error, floats func([]float32, []byte) error) (err error) {
	buffer := make([]byte, 4*floatsAtOnce)
	for _, value := range values {
		switch value := value.(type) {
		case Saver:
			err = own(value)
		case []float32:
			for piece := range slices.Chunk(value, floatsAtOnce) {
				if err = floats(piece, buffer[:4*len(piece)]); err != nil {
					break
				}
			}
		default:
			err = plain(value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
