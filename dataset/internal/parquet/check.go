package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	thriftformat "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/memory"
)

// The Parquet library allocates whatever sizes a file claims, so they are checked
// first. Decoding into structs that lack a field passes over it without allocating.

// freeBytes is what a page may claim without the footer saying the same.
const freeBytes = 32 << 20

var errWideDeltas = errors.New("it packs the differences of 32-bit integers in more than 32 bits, which the format forbids; " +
	"write it again with plain encoding (in DuckDB, with PARQUET_VERSION V1)")

var errClaimsMore = errors.New("it is cut short or damaged: it claims more than it holds")

func decodeThrift(r io.Reader, into any) error {
	if thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r)).Decode(into) != nil {
		return errClaimsMore
	}
	return nil
}

func checkFooter(file *io.SectionReader) error {
	var tail [8]byte
	end := file.Size() - int64(len(tail))
	_, err := file.ReadAt(tail[:], end)
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if err != nil || length > end {
		return errClaimsMore
	}
	return decodeThrift(bufio.NewReader(io.NewSectionReader(file, end-length, length)), &struct {
		Version int32 `thrift:"1"`
	}{})
}

// pageHeader is the part of a page's header that says how much memory it needs.
type pageHeader struct {
	Type     thriftformat.PageType `thrift:"1"`
	Unpacked int32                 `thrift:"2"`
	Packed   int32                 `thrift:"3"`
	Data     struct {
		Count    int32                 `thrift:"1"`
		Encoding thriftformat.Encoding `thrift:"2"`
		Levels   thriftformat.Encoding `thrift:"3"`
	} `thrift:"5"`
	Dictionary struct {
		Count int32 `thrift:"1"`
	} `thrift:"7"`
	DataV2 struct {
		Count       int32                 `thrift:"1"`
		Encoding    thriftformat.Encoding `thrift:"4"`
		Definitions int32                 `thrift:"5"` // bytes, which are not packed
		Repetitions int32                 `thrift:"6"`
		IsPacked    *bool                 `thrift:"7"` // true if absent
	} `thrift:"8"`
}

// checkPages checks every page of the columns that will be read.
func checkPages(file *io.SectionReader, metadata *thriftformat.FileMetaData, columns []*column, threads int) error {
	var held atomic.Int64
	parts := min(format.UsableThreads(threads), len(columns))
	return format.InParallel(threads, parts, func(part int) error {
		c := pageChecker{file: file, reader: bufio.NewReader(nil)}
		return format.Guard(func() error {
			for i := part; i < len(columns); i += parts {
				c.largest = 0
				for _, group := range metadata.RowGroups {
					if err := c.checkChunk(columns[i].Column, &group.Columns[columns[i].Index()].MetaData); err != nil {
						return fmt.Errorf("column %s: %w", cells.Quote(columns[i].name), err)
					}
				}
				if err := memory.Check(held.Add(c.largest)); err != nil {
					return fmt.Errorf("one page of each column %w; write it with smaller row groups", err)
				}
			}
			return nil
		})
	})
}

type pageChecker struct {
	file             *io.SectionReader
	reader           *bufio.Reader
	largest          int64 // the memory that a page of the column needs
	packed, unpacked []byte
}

func (c *pageChecker) checkChunk(column *parquet.Column, chunk *thriftformat.ColumnMetaData) error {
	at := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	for end := at + chunk.TotalCompressedSize; at < end; {
		rest := io.NewSectionReader(c.file, at, c.file.Size()-at)
		c.reader.Reset(rest)
		var page pageHeader
		if err := decodeThrift(c.reader, &page); err != nil {
			return err
		}
		read, _ := rest.Seek(0, io.SeekCurrent)
		length := read - int64(c.reader.Buffered()) + int64(page.Packed)
		if page.Packed < 0 || page.Unpacked < 0 || length > rest.Size() {
			return errClaimsMore
		}
		values := int64(max(page.Data.Count, page.DataV2.Count, page.Dictionary.Count))
		if int64(page.Unpacked) > max(freeBytes, chunk.TotalUncompressedSize) || values > max(freeBytes/4, chunk.NumValues) {
			return errClaimsMore
		}
		if c.largest = max(c.largest, int64(page.Unpacked)+8*values); c.largest > freeBytes {
			if err := memory.Check(c.largest); err != nil {
				return fmt.Errorf("a page %w; write it with smaller row groups", err)
			}
		}
		if !c.startsPlainly(&page, column) {
			if err := c.checkBody(&page, column); err != nil {
				return err
			}
		}
		at += length
	}
	return nil
}

// startsPlainly spares the usual page of numbers its reading. It reports whether the
// first bytes show plain values, and all of the levels, which claim no more than they should.
func (c *pageChecker) startsPlainly(page *pageHeader, column *parquet.Column) bool {
	if page.Type != thriftformat.DataPage || page.Data.Encoding != thriftformat.Plain || page.Data.Levels != thriftformat.RLE ||
		column.MaxRepetitionLevel() > 0 || column.Compression() == nil {
		return false
	}
	start, _ := c.reader.Peek(min(c.reader.Buffered(), int(page.Packed)))
	switch codec := column.Compression().CompressionCodec(); {
	case codec == thriftformat.Snappy && statedSize(codec, start) <= uint64(page.Unpacked):
		start = firstLiteral(start)
	case codec != thriftformat.Uncompressed:
		return false
	}
	levels, _ := cutCounted(start)
	return levels != nil && runValues(levels, bits.Len(uint(column.MaxDefinitionLevel()))) <= freeBytes
}

// firstLiteral returns those bytes of the start of a Snappy block that it stores as they are.
func firstLiteral(packed []byte) []byte {
	const longestInTag = 60
	if _, packed = cutNumber(packed); len(packed) < 5 || packed[0]&3 != 0 {
		return nil
	}
	length, extra := int64(packed[0]>>2), max(0, int(packed[0]>>2)-longestInTag+1)
	if extra > 0 {
		length = int64(binary.LittleEndian.Uint32(packed[1:])) & (1<<(8*extra) - 1)
	}
	packed = packed[1+extra:]
	return packed[:min(length+1, int64(len(packed)))]
}

// checkBody reads a page's content, whose encodings state sizes of their own.
func (c *pageChecker) checkBody(page *pageHeader, column *parquet.Column) error {
	c.packed = slices.Grow(c.packed[:0], int(page.Packed))[:page.Packed]
	if _, err := io.ReadFull(c.reader, c.packed); err != nil {
		return errClaimsMore
	}
	codec, depth := column.Compression(), bits.Len(uint(column.MaxDefinitionLevel()))
	var levels []byte
	data, count, encoding := c.packed, page.Data.Count, page.Data.Encoding
	if v2 := page.DataV2; page.Type == thriftformat.DataPageV2 {
		from, to := int(v2.Repetitions), int(v2.Repetitions)+int(v2.Definitions)
		if from < 0 || to < from || to > len(data) {
			return errClaimsMore
		}
		levels, data, count, encoding = data[from:to], data[to:], v2.Count, v2.Encoding
		if v2.IsPacked != nil && !*v2.IsPacked {
			codec = nil
		}
	}
	packedLevels := page.Type == thriftformat.DataPage && depth > 0
	data, err := c.unpack(data, codec, int(page.Unpacked), packedLevels || encoding != thriftformat.Plain)
	if err != nil {
		return err
	}
	var repetitions []byte
	if page.Type == thriftformat.DataPageV2 {
		repetitions = c.packed[:page.DataV2.Repetitions]
	} else if packedLevels && column.MaxRepetitionLevel() > 0 {
		repetitions, data = cutCounted(data)
	}
	if packedLevels {
		if levels, data = cutCounted(data); page.Data.Levels != thriftformat.RLE {
			levels = nil
		}
	}
	if encoding == thriftformat.DeltaBinaryPacked && column.Type().Kind() == parquet.Int32 && cutDeltas(data).widest > 32 {
		return errWideDeltas // The library would return other numbers.
	}
	claim := max(claimedBytes(encoding, data), runValues(repetitions, bits.Len(uint(column.MaxRepetitionLevel()))), runValues(levels, depth))
	if claim > max(8*int64(count), freeBytes) {
		return errClaimsMore
	}
	return nil
}

// unpack returns a page's content, or perhaps nil if that is not wanted. It minds the
// codecs that do not hold to the page's stated size: Snappy and Zstandard state
// one of their own, and the library retries damaged LZ4 with ever more room.
func (c *pageChecker) unpack(data []byte, codec compress.Codec, size int, wanted bool) (_ []byte, err error) {
	if codec == nil || codec.CompressionCodec() == thriftformat.Uncompressed || len(data) == 0 {
		return data, nil
	}
	c.unpacked = slices.Grow(c.unpacked[:0], size)[:size]
	switch {
	case statedSize(codec.CompressionCodec(), data) > uint64(size):
		return nil, errClaimsMore
	case codec.CompressionCodec() == thriftformat.Lz4Raw:
		size, err = lz4.UncompressBlock(data, c.unpacked)
		return c.unpacked[:size], err
	case wanted:
		return codec.Decode(c.unpacked, data)
	}
	return nil, nil
}

func statedSize(codec thriftformat.CompressionCodec, packed []byte) (size uint64) {
	var frame zstd.Header
	if codec == thriftformat.Snappy {
		size, _ = binary.Uvarint(packed)
	} else if codec == thriftformat.Zstd && frame.Decode(packed) == nil {
		size = frame.FrameContentSize
	}
	return size
}
