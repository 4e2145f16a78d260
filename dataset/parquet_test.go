package dataset

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"runtime"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/evoae/evoae/internal/must"
)

type encodedRow struct {
	Delta    int64  `parquet:"delta,delta"`
	Prefixed string `parquet:"prefixed,delta"`
	Length   string `parquet:"length"`
	Word     string `parquet:"word,dict"`
	Gappy    *int32 `parquet:"gappy,optional"`
	Flag     bool   `parquet:"flag"`
}

func encodedFile(options ...parquet.WriterOption) []byte {
	rows := make([]encodedRow, 40)
	for i := range rows {
		text := fmt.Sprint("row ", i*i)
		rows[i] = encodedRow{Delta: int64(i * i), Prefixed: text, Length: text[4:], Word: text[:5], Flag: i%3 == 0}
		if i%7 < 5 {
			rows[i].Gappy = new(int32(i))
		}
	}
	var file bytes.Buffer
	must.Have(0, parquet.Write(&file, rows, options...))
	return file.Bytes()
}

func afterVarint(data []byte) []byte {
	_, n := binary.Uvarint(data)
	return data[n:]
}

// withoutChecksums renames the field of each page's checksum, as most writers leave it out.
func withoutChecksums(file []byte) []byte {
	metadata := must.Have(parquet.OpenFile(bytes.NewReader(file), int64(len(file)))).Metadata()
	for _, chunk := range metadata.RowGroups[0].Columns {
		header := file[chunk.MetaData.DataPageOffset:]
		for range 3 { // the type and the two sizes
			header = afterVarint(header[1:])
		}
		rest := afterVarint(header[1:])
		for i := 1; i < len(header)-len(rest); i++ {
			header[i] &= 0x80 // a checksum of zero is none
		}
	}
	return file
}

// A huge count is written over each place of the pages in turn.
func TestNoCountInAParquetPageIsTakenOnTrust(t *testing.T) {
	for name, options := range map[string][]parquet.WriterOption{
		"version 1": {parquet.DataPageVersion(1)},
		"version 2": {parquet.DataPageVersion(2)},
		"Snappy":    {parquet.DataPageVersion(1), parquet.Compression(&parquet.Snappy)},
		"Zstandard": {parquet.DataPageVersion(2), parquet.Compression(&parquet.Zstd)},
	} {
		file := withoutChecksums(encodedFile(options...))
		if table := must.Have(readText(string(file), Options{})); table.Text(39, 1) != "row 1521" {
			t.Fatalf("the whole file reads as %s", show(table))
		}
		last := must.Have(parquet.OpenFile(bytes.NewReader(file), int64(len(file)))).Metadata().RowGroups[0].Columns[5].MetaData
		for at := range int(last.DataPageOffset + last.TotalCompressedSize) {
			damaged := bytes.Clone(file)
			copy(damaged[at:], "\xfe\xff\xff\xff\x01")
			if bytes.HasSuffix(damaged[:at], []byte("\x28\xb5\x2f\xfd")) { // a Zstandard frame of 256 MB
				copy(damaged[at:], "\xa0\x00\x00\x00\x10")
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readText(string(damaged), Options{})
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; used > 100<<20 {
				t.Fatalf("%s, damaged at byte %d: took %d MB and gave the error %v", name, at, used>>20, err)
			}
		}
	}
}

func TestPackedParquetPagesPassTheCheck(t *testing.T) {
	want := show(must.Have(readText(string(encodedFile()), Options{})))
	for _, codec := range []compress.Codec{&parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Lz4Raw, &parquet.Brotli} {
		for _, version := range []int{1, 2} {
			table, err := readText(string(encodedFile(parquet.Compression(codec), parquet.DataPageVersion(version))), Options{})
			wantTable(t, table, err, want)
		}
	}
}
