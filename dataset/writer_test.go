package dataset

import (
	"bytes"
	"errors"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/must"
)

func outputParts() []*feature.Table {
	return []*feature.Table{
		feature.FromText("z id", []string{"007", "=1+1", ""}),
		nil,
		must.Have(feature.FromMatrix([]float32{0.5, -2, 1024, 0, float32(math.NaN()), 3}, 2, "b", "a")),
		must.Have(feature.FromMatrix([]float64{1e15 + 1, 0.1, -1e-9}, 1, "big")),
	}
}

func TestWrittenTablesReadBack(t *testing.T) {
	for _, name := range []string{"", "out.CSV", "out.tsv.gz", "out.parquet", "out.xlsx"} {
		var out bytes.Buffer
		w := must.Have(NewWriter(&out, name))
		must.Have(0, w.Write(outputParts()...))
		must.Have(0, w.Write(outputParts()...))
		must.Have(0, w.Close())
		const rows = " / 007|0.5|-2|1000000000000001 / =1+1|1024|0|0.1 / ||3|-1e-09"
		want := "z id|b|a|big" + rows + rows
		if name == "out.xlsx" { // Spreadsheets keep 15 digits.
			want = strings.ReplaceAll(want, "1000000000000001", "1000000000000000")
		}
		table, err := readText(out.String(), Options{})
		wantTable(t, table, err, want)
	}
	_, err := NewWriter(nil, "out.json")
	wantError(t, err, "out.json", ".parquet")
	_, err = encode("out.npy", outputParts()...)
	wantError(t, err, `"z id" holds text`, ".npz")
}

func TestAWorkbookRefusesWhatItCannotHold(t *testing.T) {
	_, err := encode("out.xlsx", must.Have(feature.FromMatrix(make([]float32, 1<<20), 1)))
	wantError(t, err, "at most 1048575 rows")
	_, err = encode("out.xlsx", feature.FromText("long", []string{strings.Repeat("x", 1<<15)}))
	wantError(t, err, "32767 characters")
}

func TestDamagedParquetIsRefused(t *testing.T) {
	file := string(must.Have(encode("out.parquet", outputParts()...)))
	const hugeList = "\x15\x02\x19\xfc\xff\xff\xff\xff\x07"
	for _, damaged := range []string{file[:len(file)/2], file[:7] + "\xfe\xff\xff\xff\x07" + file[12:], "PAR1" + hugeList + "\x09\x00\x00\x00PAR1"} {
		_, err := readText(damaged, Options{})
		wantError(t, err, "cannot be read as Parquet")
	}
}

func TestSpreadsheetsSeeNoFormula(t *testing.T) {
	texts := feature.FromText("=head", []string{"=cmd|x", "+a", "-a", "@a", " =a", "'=a", "a;=b", "-1.5", "-", ""})
	const want = "'=head\n'=cmd|x\n'+a\n'-a\n'@a\n' =a\n''=a\n\"a;=b\"\n-1.5\n-\n\"\"\n"
	if got := string(must.Have(encode("out.csv", texts))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	table, err := readText(want, Options{Header: "yes"})
	wantTable(t, table, err, show(texts))
}

func TestSheet(t *testing.T) {
	images := must.Have(feature.FromImages([]uint8{0, 16, 8, 8, 16, 0}, feature.Image{Height: 1, Width: 2, Max: 16}))
	sheet := must.Have(png.Decode(bytes.NewReader(must.Have(encode("out.png", images)))))
	// Images are enlarged 12 times, two to a row.
	for at, want := range map[[2]int]uint32{{2, 2}: 0, {14, 2}: 255, {28, 13}: 128, {2, 16}: 255} {
		if grey, _, _, _ := sheet.At(at[0], at[1]).RGBA(); grey>>8 != want {
			t.Errorf("pixel %v is %d, want %d", at, grey>>8, want)
		}
	}
	if back := must.Have(readText(string(must.Have(encode("out.npy", images))), Options{})); back.Image() == nil || show(back) != show(images) {
		t.Errorf("through npy the images become %s", show(back))
	}
	_, err := encode("out.png", outputParts()...)
	wantError(t, err, "not images")
}

func TestNpyIsTheSameWhetherItsHeaderComesFirstOrLast(t *testing.T) {
	part, path := must.Have(feature.FromMatrix(make([]float64, 3*50_000), 3)), filepath.Join(t.TempDir(), "rows.npy")
	file, piped := must.Have(atomicfile.Create(path)), new(bytes.Buffer)
	for _, out := range []io.Writer{file, piped} {
		w := must.Have(NewWriter(out, path))
		must.Have(0, errors.Join(w.Write(part.Slice(0, 1)), w.Write(part), w.Close()))
	}
	if err := file.Commit(); err != nil || !bytes.Equal(must.Have(os.ReadFile(path)), piped.Bytes()) {
		t.Errorf("the files differ (%v)", err)
	}
}

func TestOnlyImageFilesTakeASizeOrAColour(t *testing.T) {
	images := string(must.Have(encode("rows.npy", must.Have(feature.FromImages(make([]uint8, 32), feature.Image{Height: 4, Width: 4})))))
	for _, text := range []string{"a,b\n1,2\n", images} {
		_, err := readText(text, Options{ImageSize: "8"})
		wantError(t, err, "`image-size=8`", "standard input holds none")
		_, err = Open([]string{"-"}, Options{Color: "rgb", Stdin: strings.NewReader(text)})
		wantError(t, err, "`color=rgb`")
	}
	if _, err := readText(images, Options{ImageSize: "4", Color: "gray"}); err != nil {
		t.Errorf("an array that is as asked gave the error %v", err)
	}
}
