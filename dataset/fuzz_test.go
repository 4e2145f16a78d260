package dataset

import (
	"bytes"
	"image/color"
	"math"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/parquet-go/parquet-go"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2\n", "T\n\na;b;\n1,5;\"x\"\"\ny\";\r\n", "a  b\n1e5  -2\n", "1\t2%\n(3)\t$1,000\nTotal\t5",
		"\x00\x00\x08\x03\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x02abcd", string(npyFile("<i2", true, "2, 2", "abcdefgh"))} {
		f.Add([]byte(seed))
	}
	f.Fuzz(readAndUse)
}

// FuzzReadBinary starts from the formats that libraries decode.
func FuzzReadBinary(f *testing.F) {
	f.Add(withoutChecksums(encodedFile(parquet.DataPageVersion(1))))
	f.Add(withoutChecksums(encodedFile(parquet.DataPageVersion(2), parquet.Compression(&parquet.Snappy))))
	f.Add(turnedPhoto(6))
	f.Add(picture(3, color.NRGBA{R: 255, A: 128}))
	for _, name := range []string{"a.parquet", "a.xlsx", "a.npz"} {
		f.Add(must.Have(encode(name, outputParts()...)))
	}
	f.Fuzz(readAndUse)
}

func readAndUse(t *testing.T, data []byte) {
	table, err := readText(string(data), Options{})
	if err != nil {
		return
	}
	schema, err := feature.Fit(table, feature.Options{})
	if err != nil {
		return
	}
	m, err := schema.Transform(table)
	if err != nil {
		t.Fatalf("the training table does not fit its own schema: %v", err)
	}
	if slices.ContainsFunc(m.Values, func(v float32) bool { return !(math.Abs(float64(v)) <= 2*feature.MaxScaled) }) {
		t.Fatalf("scaled to %v", m.Values)
	}
	schema.Chronology(table)
	must.Have(encode("out.csv", must.Have(schema.Inverse(m.Values))))
	_, _ = stream([]string{"-"}, Options{Stdin: iotest.OneByteReader(bytes.NewReader(data)), Schema: schema})
}
