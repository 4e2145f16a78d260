package dataset

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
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
