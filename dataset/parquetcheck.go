package dataset

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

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

// pageSizes is the part of a page header that says how much memory it needs.
type pageSizes struct {
	Type       parquetformat.PageType `thrift:"1"`
	Unpacked   int32                  `thrift:"2"`
	Packed     int32                  `thrift:"3"`
	Data       pageValues             `thrift:"5"`
	Dictionary pageValues             `thrift:"7"`
	DataV2     struct {
		Count       int32 `thrift:"1"`
		Definitions int32 `thrift:"5"` // bytes, which are not packed
		Repetitions int32 `thrift:"6"`
		IsPacked    *bool `thrift:"7"` // true if absent
	} `thrift:"8"`
}

type pageValues struct {
	Count int32 `thrift:"1"`
}

func checkPages(file *io.SectionReader, metadata *parquetformat.FileMetaData) error {
	buffered := bufio.NewReader(nil)
	var unpacked int64
	for _, group := range metadata.RowGroups {
		for _, chunk := range group.Columns {
			at := chunk.MetaData.DataPageOffset
			if dictionary := chunk.MetaData.DictionaryPageOffset; dictionary != 0 {
				at = dictionary
			}
			for end := at + chunk.MetaData.TotalCompressedSize; at < end; {
				page, length, err := readPageSizes(io.NewSectionReader(file, at, file.Size()-at), buffered, chunk.MetaData.Codec)
				if err != nil {
					return err
				}
				at, unpacked = at+length, unpacked+int64(page.Unpacked)
				values := int64(max(page.Data.Count, page.DataV2.Count, page.Dictionary.Count))
				if err := checkUnpacked(file.Size(), max(unpacked, 4*values)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// readPageSizes reads the header of the page that rest starts with, and returns the page's whole length.
func readPageSizes(rest *io.SectionReader, buffered *bufio.Reader, codec parquetformat.CompressionCodec) (page pageSizes, length int64, err error) {
	buffered.Reset(rest)
	if err := decodeThrift(buffered, &page); err != nil {
		return page, 0, err
	}
	read, _ := rest.Seek(0, io.SeekCurrent)
	length = read - int64(buffered.Buffered()) + int64(page.Packed)
	if page.Packed < 0 || page.Unpacked < 0 || length > rest.Size() {
		return page, 0, errClaimsMore
	}
	return page, length, page.checkPacking(buffered, codec, rest.Size())
}

// checkPacking covers the two codecs that do not hold to the page's stated size:
// Snappy states one of its own, and the library retries damaged LZ4 with ever more room.
func (page pageSizes) checkPacking(body *bufio.Reader, codec parquetformat.CompressionCodec, fileBytes int64) error {
	levels := int(page.DataV2.Definitions) + int(page.DataV2.Repetitions)
	if _, err := body.Discard(levels); err != nil || levels > int(page.Packed) {
		return errClaimsMore
	}
	switch packed := page.DataV2.IsPacked; {
	case packed != nil && !*packed, levels == int(page.Packed):
	case codec == parquetformat.Snappy:
		if size, _ := binary.ReadUvarint(body); size > uint64(page.Unpacked) {
			return errClaimsMore
		}
	case codec == parquetformat.Lz4Raw:
		if err := checkUnpacked(fileBytes, int64(page.Unpacked)); err != nil {
			return err
		}
		data := make([]byte, int(page.Packed)-levels)
		_, err := io.ReadFull(body, data)
		if err == nil {
			_, err = lz4.UncompressBlock(data, make([]byte, page.Unpacked))
		}
		if err != nil {
			return errClaimsMore
		}
	}
	return nil
}
