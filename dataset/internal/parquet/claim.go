package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go"
	thriftformat "github.com/parquet-go/parquet-go/format"
)

// These functions read only the counts within encoded values. Where the data
// breaks off they stop, and leave it to the library to say so.

// hugeClaim is above every limit, and small enough to add up and multiply.
const hugeClaim = 1 << 40

// claimedBytes returns the memory that decoding a page's values would ask for.
func claimedBytes(encoding thriftformat.Encoding, data []byte) int64 {
	switch {
	case len(data) == 0:
	case encoding == thriftformat.RLEDictionary, encoding == parquet.PlainDictionary.Encoding():
		return 4 * runValues(data[1:], int(data[0]))
	case encoding == thriftformat.RLE: // Booleans have a length in front, and integers none.
		booleans, _ := cutCounted(data)
		if booleans != nil {
			return runValues(booleans, 1)
		}
		return 4 * runValues(data, 0)
	case encoding == thriftformat.DeltaBinaryPacked:
		return 8 * cutDeltas(data).count
	case encoding == thriftformat.DeltaLengthByteArray:
		size, _ := cutLengths(data)
		return size
	case encoding == thriftformat.DeltaByteArray:
		prefixes, rest := cutLengths(data)
		suffixes, _ := cutLengths(rest)
		return prefixes + suffixes
	}
	return 0
}

// cutCounted splits off a part that starts with its length in four bytes.
func cutCounted(data []byte) (part, rest []byte) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

// cutNumber splits off a varint, which it caps at hugeClaim.
func cutNumber(data []byte) (number int64, rest []byte) {
	value, n := binary.Uvarint(data)
	if n <= 0 {
		return 0, nil
	}
	return int64(min(value, hugeClaim)), data[n:]
}

func skip(data []byte, n int64) []byte { return data[min(n, int64(len(data))):] }

// runValues counts the values of the RLE and bit-packing hybrid, which are width bits wide.
func runValues(data []byte, width int) (values int64) {
	for len(data) > 0 && values < hugeClaim {
		var header int64
		header, data = cutNumber(data)
		if count := header >> 1; header&1 == 1 {
			values, data = values+8*count, skip(data, count*int64(width))
		} else if count > 0 {
			values, data = values+count, skip(data, int64(width+7)/8)
		}
	}
	return values
}

// deltas describes delta-packed integers.
type deltas struct {
	count  int64 // as stated
	widest byte  // the most bits of a difference
	rest   []byte
}

// cutDeltas splits off delta-packed integers.
func cutDeltas(data []byte) deltas {
	var widest byte
	blockSize, data := cutNumber(data)
	miniblocks, data := cutNumber(data)
	count, data := cutNumber(data)
	_, data = cutNumber(data) // the first value
	for left := count - 1; left > 0 && miniblocks > 0 && len(data) > 0; {
		_, data = cutNumber(data) // the block's least delta
		widths := data[:min(miniblocks, int64(len(data)))]
		data = data[len(widths):]
		for i := 0; i < len(widths) && left > 0; i++ {
			widest = max(widest, widths[i])
			left, data = left-blockSize/miniblocks, skip(data, blockSize/miniblocks*int64(widths[i])/8)
		}
	}
	return deltas{count, widest, data}
}

// cutLengths splits off the delta-packed lengths of texts, and returns the memory for those texts.
func cutLengths(data []byte) (size int64, rest []byte) {
	d := cutDeltas(data)
	if 8*d.count > freeBytes { // Writers end a page long before.
		return hugeClaim, nil
	}
	lengths, _ := parquet.DeltaBinaryPacked.DecodeInt32(nil, data)
	for _, length := range lengths {
		size += int64(uint32(length))
	}
	return size, d.rest
}
