package dataset

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func npyFile(dtype string, fortran bool, shape, values string) []byte {
	order := map[bool]string{false: "False", true: "True"}[fortran]
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", dtype, order, shape)
	return append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header+values...)
}

func zipped(members ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(members); i += 2 {
		must.Have(must.Have(w.Create(members[i])).Write([]byte(members[i+1])))
	}
	must.Have(0, w.Close())
	return out.Bytes()
}

func TestArrays(t *testing.T) {
	for want, file := range map[string][]byte{
		"x1 / -1 / 2":                     npyFile("|i1", false, "2,", "\xff\x02"),
		"x1|x2 / 1|0":                     npyFile("|b1", false, "1, 2", "\x01\x00"),
		"x1|x2 / -2|258":                  npyFile(">i2", false, "1, 2", "\xff\xfe\x01\x02"),
		"x1 / 18446744073709551615":       npyFile("<u8", false, "1,", "\xff\xff\xff\xff\xff\xff\xff\xff"),
		"x1|x2|x3 / -1.5||5.9604645e-08":  npyFile("<f2", false, "1, 3", "\x00\xbe\x00\x7e\x01\x00"),
		"x1 / é / ab":                     npyFile("<U2", false, "2,", "\xe9\x00\x00\x00\x00\x00\x00\x00a\x00\x00\x00b\x00\x00\x00"),
		"x1|x2|x3|x4 / 0|4|2|6 / 1|5|3|7": npyFile("|u1", true, "2, 2, 2", "\x00\x01\x02\x03\x04\x05\x06\x07"),
		"x1 / 1.5":                        []byte("\x00\x00\x0d\x01\x00\x00\x00\x01\x3f\xc0\x00\x00"),
		"x1|x2 / 7|9":                     gzipped([]byte("\x00\x00\x08\x02\x00\x00\x00\x01\x00\x00\x00\x02\x07\x09")),
		"a|b / 1|2":                       zipped("table.csv", "a,b\n1,2\n"),
	} {
		table, err := readText(string(file), Options{})
		wantTable(t, table, err, want)
	}
}

func TestBadArraysAreRefused(t *testing.T) {
	for want, file := range map[string][]byte{
		"[1000000000000 8], which is more than the file holds": npyFile("<f8", false, "1000000000000, 8", "abcdefgh"),
		"[100000000 2], which is more than the file holds":     npyFile("<f8", true, "100000000, 2", "abcdefgh"),
		"[4294967295 28 28], which is more":                    []byte("\x00\x00\x08\x03\xff\xff\xff\xff\x00\x00\x00\x1c\x00\x00\x00\x1cab"),
		"more than its header says":                            npyFile("|u1", false, "1,", "ab"),
		"a single value":                                       npyFile("|u1", false, "", "a"),
		"holds nothing":                                        npyFile("|u1", false, "2, 0", ""),
		"want real numbers":                                    npyFile("|O", false, "1,", "a"),
		"header that is damaged":                               []byte("\x93NUMPY\x01\x00\x04\x00abcd"),
		"header claims to be over":                             []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"),
	} {
		_, err := readText(string(file), Options{})
		wantError(t, err, want)
		_, err = Read(save(t, t.TempDir(), "a.npy", file), Options{})
		wantError(t, err, "a.npy", want)
	}
}

func TestArraysOfImagesScaleToUnitRange(t *testing.T) {
	table := must.Have(readText(string(npyFile("|u1", false, "2, 1, 2", "\x00\x33\xff\x66")), Options{}))
	schema := must.Have(feature.Fit(table, feature.Options{}))
	got := must.Have(schema.Transform(table)).Values
	if *schema.Image != (feature.Image{Height: 1, Width: 2, Channels: 1, Max: 255}) || !schema.Unit || math.Abs(float64(got[1])-0.2) > 1e-7 {
		t.Errorf("image %v scales to %v", schema.Image, got)
	}
}

func TestNPZParts(t *testing.T) {
	x, y := string(npyFile("|u1", false, "2, 2", "\x01\x02\x03\x04")), string(npyFile("|u1", false, "2,", "\x07\x08"))
	dir := t.TempDir()
	pair, three := save(t, dir, "pair.npz", zipped("y.npy", y, "x.npy", x)), save(t, dir, "three.npz", zipped("x.npy", x, "z.npy", x, "y.npy", y))
	table, err := Read(pair, Options{Labels: pair})
	wantTable(t, table, err, "x1|x2 / 1|2 / 3|4")
	if got := fmt.Sprint(must.Have(table.Labels(feature.Options{}))); got != "[7 8]" {
		t.Errorf("labels %s", got)
	}
	table, err = Read(three+":y", Options{})
	wantTable(t, table, err, "x1 / 7 / 8")
	_, err = Read(three, Options{})
	wantError(t, err, `"x", "z", "y"`, "three.npz:x")
	if !Reads(three+":y", three) || Reads(pair, three) {
		t.Error("Reads does not tell the files apart")
	}
}

func TestHeadersAreReadAsNumPyReadsThem(t *testing.T) {
	for version, header := range []string{
		`{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2)}`,
		`{"shape":(1L,2L,),"fortran_order":True,"descr":"u1"}`,
		`{'fortran_order': False, 'shape': (1, 2), 'descr': '|u1', }`,
	} {
		length := binary.LittleEndian.AppendUint32(nil, uint32(len(header)))[:2*min(version+1, 2)]
		table, err := readText(fmt.Sprintf("\x93NUMPY%c\x00%s%s\x07\x09", version+1, length, header), Options{})
		wantTable(t, table, err, "x1|x2 / 7|9")
	}
}

func vectorFile[T int32 | float32 | float64](shape string, values ...T) string {
	dtype := map[string]string{"int32": "<i4", "float32": "<f4", "float64": "<f8"}[fmt.Sprintf("%T", T(0))]
	return string(npyFile(dtype, false, cmp.Or(shape, fmt.Sprint(len(values), ",")), string(must.Have(binary.Append(nil, binary.LittleEndian, values)))))
}

func TestFortranOrderInSeveralBatches(t *testing.T) {
	const rows = 40_000
	values := make([]float32, 3*rows)
	for i := range values {
		values[i] = float32(i)
	}
	file := bytes.Replace([]byte(vectorFile("40000, 3", values...)), []byte("False"), []byte("True "), 1)
	for _, content := range [][]byte{file, gzipped(file)} {
		table := must.Have(Read(save(t, t.TempDir(), "a.npy", content), Options{}))
		for i, want := range values {
			if got := table.Number(i%rows, i/rows); got != float64(want) {
				t.Fatalf("value %d is %v", i, got)
			}
		}
	}
}

func sparseFile(kind string, members ...string) string {
	return string(zipped(append(members, "format.npy", string(npyFile("|S3", false, "", kind)), "shape.npy", vectorFile[int32]("", 2, 4))...))
}

func TestSparseMatrices(t *testing.T) {
	indices := func(values ...int32) string { return vectorFile("", values...) }
	for _, file := range []string{
		sparseFile("csr", "indptr.npy", indices(0, 2, 3), "indices.npy", indices(3, 0, 1), "data.npy", vectorFile("", 2, 1.5, 3)),
		sparseFile("csc", "indptr.npy", indices(0, 1, 2, 2, 3), "indices.npy", indices(0, 1, 0), "data.npy", vectorFile[float32]("", 1.5, 3, 2)),
		sparseFile("coo", "row.npy", indices(1, 0, 0, 1), "col.npy", indices(1, 3, 0, 1), "data.npy", vectorFile("", 1, 2, 1.5, 2)),
		sparseFile("coo", "coords.npy", vectorFile[int32]("2, 3", 1, 0, 0, 1, 3, 0), "data.npy", vectorFile("", 3, 2, 1.5)),
		sparseFile("bsr", "indptr.npy", indices(0, 2), "indices.npy", indices(0, 1), "data.npy", vectorFile("2, 2, 2", 1.5, 0, 0, 3, 0, 2, 0, 0)),
		sparseFile("dia", "offsets.npy", indices(0, 3), "data.npy", vectorFile("2, 4", 1.5, 3, 9, 9, 9, 9, 9, 2)),
	} {
		table, err := readText(file, Options{})
		wantTable(t, table, err, "x1|x2|x3|x4 / 1.5|0|0|2 / 0|3|0|0")
	}
	for want, file := range map[string]string{
		"outside its shape":       sparseFile("coo", "row.npy", indices(2), "col.npy", indices(0), "data.npy", indices(1)),
		"damaged":                 sparseFile("csr", "indptr.npy", indices(0, 1<<30), "indices.npy", indices(0), "data.npy", indices(1)),
		`without its array "col"`: sparseFile("coo", "row.npy", indices(0), "data.npy", indices(1)),
		`unknown format "lil"`:    sparseFile("lil", "data.npy", indices(1)),
	} {
		_, err := readText(file, Options{})
		wantError(t, err, want)
	}
}

func TestMostlyZerosMayPackVeryTightly(t *testing.T) {
	table := must.Have(readText(string(zipped("x.npy", string(npyFile("<f8", false, "5000, 1000", strings.Repeat("\x00", 40e6))))), Options{}))
	if table.Len() != 5000 {
		t.Errorf("%d rows", table.Len())
	}
}

func TestAVastArrayIsRefusedAfterItsFirstRows(t *testing.T) {
	header := npyFile("|u1", false, "3000000, 1000", "")
	_, err := Read("-", Options{Stdin: io.MultiReader(bytes.NewReader(header), bytes.NewReader(make([]byte, 2<<20)))})
	wantError(t, err, "more than 2000000000 cells")
}
