package dataset

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	parquetformat "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The Parquet library allocates whatever sizes a file claims, so they are checked
// first. Decoding into structs that lack a field passes over it without allocating.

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
	Type     parquetformat.PageType `thrift:"1"`
	Unpacked int32                  `thrift:"2"`
	Packed   int32                  `thrift:"3"`
	Data     struct {
		Count    int32                  `thrift:"1"`
		Encoding parquetformat.Encoding `thrift:"2"`
		Levels   parquetformat.Encoding `thrift:"3"`
	} `thrift:"5"`
	Dictionary struct {
		Count int32 `thrift:"1"`
	} `thrift:"7"`
	DataV2 struct {
		Count       int32                  `thrift:"1"`
		Encoding    parquetformat.Encoding `thrift:"4"`
		Definitions int32                  `thrift:"5"` // bytes, which are not packed
		Repetitions int32                  `thrift:"6"`
		IsPacked    *bool                  `thrift:"7"` // true if absent
	} `thrift:"8"`
}

// checkPages checks every page of the columns that will be read.
func checkPages(file *io.SectionReader, metadata *parquetformat.FileMetaData, columns []*parquet.Column, threads int) error {
	var unpacked atomic.Int64
	parts := min(usableThreads(threads), len(columns))
	return inParallel(threads, parts, func(part int) error {
		c := pageChecker{file: file, reader: bufio.NewReader(nil), total: &unpacked}
		return guard(func() error {
			for i := part; i < len(columns); i += parts {
				for _, group := range metadata.RowGroups {
					if err := c.checkChunk(columns[i], &group.Columns[columns[i].Index()].MetaData); err != nil {
						return err
					}
				}
			}
			return nil
		})
	})
}

type pageChecker struct {
	file             *io.SectionReader
	reader           *bufio.Reader
	total            *atomic.Int64 // unpacked bytes of all pages so far
	packed, unpacked []byte
}

func (c *pageChecker) checkChunk(column *parquet.Column, chunk *parquetformat.ColumnMetaData) error {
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
		if err := checkUnpacked(c.file.Size(), max(c.total.Add(int64(page.Unpacked)), 4*values)); err != nil {
			return err
		}
		if err := c.checkBody(&page, column); err != nil {
			return err
		}
		at += length
	}
	return nil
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
	if v2 := page.DataV2; page.Type == parquetformat.DataPageV2 {
		from, to := int(v2.Repetitions), int(v2.Repetitions)+int(v2.Definitions)
		if from < 0 || to < from || to > len(data) {
			return errClaimsMore
		}
		levels, data, count, encoding = data[from:to], data[to:], v2.Count, v2.Encoding
		if v2.IsPacked != nil && !*v2.IsPacked {
			codec = nil
		}
	}
	packedLevels := page.Type == parquetformat.DataPage && depth > 0
	data, err := c.unpack(data, codec, int(page.Unpacked), packedLevels || encoding != parquetformat.Plain)
	if err != nil {
		return err
	}
	if packedLevels {
		if levels, data = cutCounted(data); page.Data.Levels != parquetformat.RLE {
			levels = nil
		}
	}
	claim := claimedBytes(encoding, data)
	if depth > 0 {
		claim = max(claim, runValues(levels, depth))
	}
	if claim > 8*int64(count) && checkUnpacked(c.file.Size(), claim) != nil {
		return errClaimsMore
	}
	return nil
}

// unpack returns a page's content, or perhaps nil if that is not wanted. It minds the
// codecs that do not hold to the page's stated size: Snappy and Zstandard state
// one of their own, and the library retries damaged LZ4 with ever more room.
func (c *pageChecker) unpack(data []byte, codec compress.Codec, size int, wanted bool) (_ []byte, err error) {
	if codec == nil || codec.CompressionCodec() == parquetformat.Uncompressed || len(data) == 0 {
		return data, nil
	}
	c.unpacked = slices.Grow(c.unpacked[:0], size)[:size]
	switch {
	case statedSize(codec.CompressionCodec(), data) > uint64(size):
		return nil, errClaimsMore
	case codec.CompressionCodec() == parquetformat.Lz4Raw:
		size, err = lz4.UncompressBlock(data, c.unpacked)
		return c.unpacked[:size], err
	case wanted:
		return codec.Decode(c.unpacked, data)
	}
	return nil, nil
}

func statedSize(codec parquetformat.CompressionCodec, packed []byte) (size uint64) {
	var frame zstd.Header
	if codec == parquetformat.Snappy {
		size, _ = binary.Uvarint(packed)
	} else if codec == parquetformat.Zstd && frame.Decode(packed) == nil {
		size = frame.FrameContentSize
	}
	return size
}
