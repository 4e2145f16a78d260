package dataset

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	thriftformat "github.com/parquet-go/parquet-go/format"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/opaque"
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
	return parquetFile(rows, options...)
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

func parquetFile[Row any](rows []Row, options ...parquet.WriterOption) []byte {
	var file bytes.Buffer
	must.Have(0, parquet.Write(&file, rows, options...))
	return file.Bytes()
}

func TestDifferencesOf33BitsAreRefused(t *testing.T) {
	type row struct {
		V int64 `parquet:"v,delta"`
	}
	file := parquetFile([]row{{math.MinInt32}, {math.MaxInt32}, {math.MinInt32}})
	// With its type changed in the footer, the file is as DuckDB writes one of 32-bit integers.
	metadata := must.Have(parquet.OpenFile(bytes.NewReader(file), int64(len(file)))).Metadata()
	v := &metadata.Schema[1]
	v.Type.V, metadata.RowGroups[0].Columns[0].MetaData.Type = thriftformat.Int32, thriftformat.Int32
	v.LogicalType, v.ConvertedType.Valid = thriftformat.LogicalType{}, false
	footer := must.Have(thrift.Marshal(new(thrift.CompactProtocol), metadata))
	file = append(file[:len(file)-8-int(binary.LittleEndian.Uint32(file[len(file)-8:]))], footer...)
	_, err := readText(string(binary.LittleEndian.AppendUint32(file, uint32(len(footer))))+"PAR1", Options{})
	wantError(t, err, `column "v"`, "more than 32 bits")
}

func TestListsOfEqualLengthAreColumns(t *testing.T) {
	type row struct {
		Index  int64            `parquet:"__index_level_1__"`
		Vector []float32        `parquet:"v,list"`
		Ragged []int32          `parquet:"ragged,list"`
		Pairs  map[string]int32 `parquet:"pairs"`
		Words  []string         `parquet:"w"`
	}
	rows, want := make([]row, 20_000), make([]string, 20_000)
	for i := range rows {
		rows[i], want[i] = row{int64(i % 2), nil, make([]int32, 1+i/19_999), map[string]int32{"a": 1}, []string{"x"}}, fmt.Sprint(i%2, "||||x")
		if i%7 > 0 {
			rows[i].Vector, want[i] = []float32{float32(i), 0.5, -1}, fmt.Sprintf("%d|%d|0.5|-1|x", i%2, i)
		}
	}
	for _, version := range []int{1, 2} {
		table := must.Have(readText(string(parquetFile(rows, parquet.DataPageVersion(version), parquet.PageBufferSize(3000), parquet.MaxRowsPerRowGroup(7001))), Options{}))
		if !slices.Equal(showRows(table), want) || strings.Join(table.Names()[1:], " ") != "v.0 v.1 v.2 w.0" {
			t.Errorf("version %d reads as %.200s", version, show(table))
		}
		wantNote(t, table.Notes(), `unequal length "pairs", "ragged"`)
		if index := must.Have(feature.Fit(table, feature.Options{})).Columns[0]; index.Kind != feature.Identifier {
			t.Errorf("the index is a %s", index.Kind)
		}
	}
}

func TestParquetOfMostlyZerosMayPackVeryTightly(t *testing.T) {
	type row struct {
		V []int32 `parquet:"v,dict"`
	}
	rows := slices.Repeat([]row{{make([]int32, 1000)}}, 9000)
	if table := must.Have(readText(string(parquetFile(rows, parquet.Compression(&parquet.Zstd))), Options{})); table.Len() != len(rows) {
		t.Errorf("%d rows", table.Len())
	}
}

func TestAPartitionedFolderIsOneTable(t *testing.T) {
	type row struct{ A int32 }
	dir := filepath.Join(t.TempDir(), "lr=0.1")
	north := save(t, dir, "site=far%20north/year=2023/0.parquet", parquetFile([]row{{1}, {2}}))
	other := save(t, dir, "site=south/year=__HIVE_DEFAULT_PARTITION__/0.parquet", parquetFile([]row{{3}}))
	save(t, dir, "_SUCCESS", nil)
	save(t, dir, "_temporary/1.parquet", nil)
	const want = "A|site|year / 1|far north|2023 / 2|far north|2023 / 3|south|"
	table, err := ReadAll([]string{north, other}, Options{})
	wantTable(t, table, err, want)
	table, err = Read(dir, Options{})
	wantTable(t, table, err, want)
	schema := must.Have(feature.Fit(table, feature.Options{}))
	if rows := must.Have(stream([]string{dir}, Options{Schema: schema})); !slices.Equal(rows, showRows(table)) || !Reads(dir, north) {
		t.Errorf("streams as %q, or is not known to read its parts", rows)
	}
	table, err = Read(other, Options{})
	wantTable(t, table, err, "A / 3")
	table, err = Read(other, Options{Schema: schema})
	wantTable(t, table, err, "A|site|year / 3|south|")
	save(t, dir, "_delta_log/0.json", nil)
	_, err = Read(dir, Options{})
	wantError(t, err, "deleted rows")
}

// idsOf returns the first columns of a table as the ids of an output.
func idsOf(table *feature.Table, columns string) *feature.Table {
	return must.Have(must.Have(feature.Fit(table, feature.Options{ID: []string{columns}})).IDs(table))
}

func TestIDsFromTextAreIntegersIfAllAre(t *testing.T) {
	for last, want := range map[string]parquet.Kind{"-9007199254740993": parquet.Int64, "": parquet.Int64, "007": parquet.ByteArray, "A7": parquet.ByteArray} {
		var out bytes.Buffer
		w := must.Have(NewWriter(&out, "a.parquet"))
		for _, id := range []string{"1", last, "3"} {
			table := must.Have(readText("id,v\n"+id+",0.5\n", Options{ID: []string{"id"}}))
			must.Have(0, w.Write(idsOf(table, "id"), must.Have(feature.FromMatrix([]float32{0.5}, 1, "v"))))
		}
		must.Have(0, w.Close())
		table, err := readText(out.String(), Options{})
		wantTable(t, table, err, "id|v / 1|0.5 / "+last+"|0.5 / 3|0.5")
		file := must.Have(parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len())))
		if got := file.Root().Column("id").Type().Kind(); got != want {
			t.Errorf("with the id %q the column is %v", last, got)
		}
	}
}

// A series keeps the rhythm of the wall clock, so a stamp must be spelt as in the table's CSV form.
func TestParquetTimesShowTheirZonesClock(t *testing.T) {
	for _, test := range []struct{ zone, utc, want string }{
		{"Europe/Berlin", "2024-01-31 23:00:00", "2024-02-01 00:00:00+01:00"},
		{"Europe/Berlin", "2024-07-31 23:00:00", "2024-08-01 01:00:00+02:00"},
		{"Europe/Berlin", "1850-01-31 23:00:00", "1850-01-31 23:00:00+00:00"},
		{"-03:30", "2024-01-31 23:00:00", "2024-01-31 19:30:00-03:30"},
		{"Nowhere/Known", "2024-01-31 23:00:00", "2024-01-31 23:00:00+00:00"},
	} {
		table := must.Have(readText("at,v\n"+test.utc+"+00:00,1\n", Options{}))
		opaque.Open(table).Types = []cells.Type{{Kind: cells.Timestamp, Unit: time.Microsecond, Zone: test.zone}, {}}
		if got := must.Have(readText(string(must.Have(encode("a.parquet", table))), Options{})).Text(0, 0); got != test.want {
			t.Errorf("%s UTC in %s is read as %s", test.utc, test.zone, got)
		}
	}
}

func TestTypesSurviveParquet(t *testing.T) {
	types := []cells.Type{
		{Kind: cells.Uint, Bits: 64}, {Kind: cells.Int, Bits: 8}, {Kind: cells.String}, {Kind: cells.Bool}, {Kind: cells.Float, Bits: 32},
		{Kind: cells.Date, Unit: 24 * time.Hour}, {Kind: cells.Clock, Unit: time.Millisecond},
		{Kind: cells.Timestamp, Unit: time.Nanosecond}, {Kind: cells.Timestamp, Unit: time.Microsecond, Zone: "Asia/Tokyo"},
	}
	table := must.Have(readText("a,b,c,d,e,f,g,h,i\n18446744073709551615,-3,12,true,0.5,1969-01-02,01:02:03.004,1960-01-01 00:00:00.000000001,2024-01-31 23:00:00+09:00\n", Options{}))
	opaque.Open(table).Types = types
	back, err := readText(string(must.Have(encode("a.parquet", table))), Options{})
	wantTable(t, back, err, show(table))
	if got := opaque.Open(back).Types; !slices.Equal(got, types) {
		t.Errorf("the types are %v", got)
	}
}
