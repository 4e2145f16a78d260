package dataset

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/must"
)

func TestSeveralFiles(t *testing.T) {
	dir := t.TempDir()
	first, swapped := save(t, dir, "1.csv", []byte("a,b\n1,x\n")), save(t, dir, "2.csv", []byte("B;A\ny;2,5\n"))
	bare, other := save(t, dir, "3.csv", []byte("3,z\n")), save(t, dir, "4.csv", []byte("a,c\n1,x\n"))
	table, err := ReadAll([]string{first, swapped, bare}, Options{})
	wantTable(t, table, err, "a|b / 1|x / 2.5|y / 3|z")
	if got := table.Where(1); got != swapped+", line 2" {
		t.Errorf("row 1 is from %s", got)
	}
	_, err = ReadAll([]string{first, other}, Options{})
	wantError(t, err, `4.csv lacks the column "b"`)
	_, err = Read(dir+"/none.csv", Options{})
	wantError(t, err, "none.csv", fs.ErrNotExist.Error())
}

func TestLabelFiles(t *testing.T) {
	dir := t.TempDir()
	data := save(t, dir, "data.csv", []byte("1,2\n3,4\n5,6\n"))
	for text, want := range map[string]string{
		"0\n1\n0\n": "0|1|0", "label\ncat\ndog\ncat\n\n": "cat|dog|cat", "owl\ndog\ncat\n": "owl|dog|cat",
		"\n1\nNA\n": "|1|", "id,Label\n1,a\n2,b\n3,\n": "a|b|", "big cat\nbig dog\nbig cat\n": "big cat|big dog|big cat",
	} {
		table := must.Have(Read(data, Options{Labels: save(t, dir, "labels.txt", []byte(text))}))
		if got := strings.Join(must.Have(table.Labels(feature.Options{})), "|"); got != want {
			t.Errorf("%q reads as %s", text, got)
		}
	}
	if _, err := stream([]string{data}, Options{Labels: save(t, dir, "labels.txt", []byte("Au\nFe\nAu\n"))}); err != nil {
		t.Error(err)
	}
	for _, text := range []string{"0\n1\n", "0\n1\n0\n1\n"} {
		options := Options{Labels: save(t, dir, "labels.txt", []byte(text))}
		_, err := Read(data, options)
		wantError(t, err, "data.csv has 3 rows", "labels.txt")
		_, err = stream([]string{data}, options)
		wantError(t, err, "data.csv", "labels.txt")
	}
}

func TestStreamingGivesTheSameRows(t *testing.T) {
	var text, labels strings.Builder
	for i := range 70_000 {
		fmt.Fprintf(&text, "%d.5,k%d\n", i, i%7)
		fmt.Fprintln(&labels, i)
	}
	dir := t.TempDir()
	path := save(t, dir, "rows.csv", []byte(text.String()))
	if got := must.Have(stream([]string{path, path}, Options{})); !slices.Equal(got, showRows(must.Have(ReadAll([]string{path, path}, Options{})))) {
		t.Errorf("streaming gave %d other rows", len(got))
	}
	r := must.Have(Open([]string{path}, Options{Labels: save(t, dir, "labels.txt", []byte(labels.String()))}))
	for chunk, err := r.Next(); err == nil; chunk, err = r.Next() {
		if label := must.Have(chunk.Labels(feature.Options{}))[0]; label+".5" != chunk.Text(0, 0) {
			t.Errorf("the row %s has the label %s", chunk.Text(0, 0), label)
		}
	}
	if r.Done() != 1 {
		t.Errorf("at the end, Done is %v", r.Done())
	}
}

func TestAStreamNotesAnUnseenCategoryOnce(t *testing.T) {
	schema := must.Have(feature.Fit(must.Have(readText("k,v\ncafé,1\ntea,2\n", Options{})), feature.Options{}))
	r := must.Have(Open([]string{"-"}, Options{Schema: schema, Stdin: iotest.OneByteReader(strings.NewReader("k,v\nCafe\u0301,1\n,1\nmilk,1\nsoda,1\n"))}))
	var notes []string
	for chunk, err := r.Next(); err == nil; chunk, err = r.Next() {
		notes = append(notes, chunk.Notes()...)
	}
	if len(notes) != 1 || !strings.Contains(notes[0], `line 4, column 1 ("k"): "milk"`) {
		t.Errorf("the notes are %q", notes)
	}
}

func TestLaterFilesMayHaveColumnsToIgnore(t *testing.T) {
	schema := must.Have(feature.Fit(must.Have(readText("0,5,0,a\n2,6,2,b\n", Options{})), feature.Options{Ignore: []string{"2"}, Label: "4"}))
	for text, options := range map[string]Options{
		"7,b,2,9,0\n": {Ignore: []string{"1"}, Label: "2"},
		"2,9,0,b\n":   {Ignore: []string{"2"}}, "7,2,9,0,b\n": {Ignore: []string{"1"}}, "b,2,0,7,7\n": {Ignore: []string{"4-5"}, Label: "1"},
	} {
		options.Schema = schema
		table := must.Have(readText(text, options))
		if got := must.Have(schema.Transform(table)).Values; !slices.Equal(got, []float32{1, -1}) || must.Have(schema.Labels(table))[0] != 1 {
			t.Errorf("%q scales to %v", text, got)
		}
	}
	_, err := schema.Transform(must.Have(readText("7,2,9,0,b\n", Options{Schema: schema})))
	wantError(t, err, "has 5 columns", "`ignore`")
	_, err = schema.Transform(must.Have(readText("b,7,2,9,0\n", Options{Schema: schema, Label: "1"})))
	wantError(t, err, "`ignore`")
	_, err = stream([]string{"-"}, Options{Stdin: strings.NewReader("1,2\n"), Schema: schema, Ignore: []string{"3"}})
	wantError(t, err, `no column "3"`)
}

func TestLimits(t *testing.T) {
	// Gzip members may be joined, which makes a large stream cheaply.
	_, err := stream([]string{"-"}, Options{Stdin: bytes.NewReader(bytes.Repeat(gzipped(bytes.Repeat([]byte("1"), 1<<20)), 100))})
	wantError(t, err, "line 1", "longer than", "limit")
	for want, text := range map[string]string{
		"more than 250000 columns":             strings.Repeat("1,", cells.MaxColumns) + "1\n",
		"line 3, column 2: the cell is longer": "a,b\n1,2\n3," + strings.Repeat("x", format.MaxCellBytes+1) + "\n",
		"leave out more empty cells":           "a,b" + strings.Repeat(",", 5000) + "\n" + strings.Repeat("1,2\n", 1000),
		"250000 columns":                       string(npyFile("|u1", false, "1, 1000, 1000", "")),
	} {
		_, err := readText(text, Options{})
		wantError(t, err, want, "limit")
	}
}

func picture(size int, c color.Color) []byte {
	var im draw.Image = image.NewNRGBA(image.Rect(0, 0, size, size))
	if _, grey := c.(color.Gray); grey {
		im = image.NewGray(im.Bounds())
	}
	draw.Draw(im, im.Bounds(), image.NewUniform(c), image.Point{}, draw.Src)
	var out bytes.Buffer
	must.Have(0, png.Encode(&out, im))
	return out.Bytes()
}

func TestImageFolder(t *testing.T) {
	dir := t.TempDir()
	var photo bytes.Buffer
	must.Have(0, jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 1, 1)), nil))
	save(t, dir, "cat/a.PNG", picture(1, color.Gray{Y: 51}))
	save(t, dir, "dog/deep/b.jpg", photo.Bytes())
	save(t, dir, "dog/._b.jpg", []byte("not an image"))
	save(t, dir, "notes.txt", nil)
	table, err := Read(dir, Options{})
	wantTable(t, table, err, "x1 / 51 / 0")
	small := must.Have(feature.Fit(table, feature.Options{}))
	if got := show(must.Have(small.IDs(table))); got != "path / cat/a.PNG / dog/deep/b.jpg" || !slices.Equal(small.Classes, []string{"cat", "dog"}) {
		t.Errorf("ids %s and classes %v", got, small.Classes)
	}

	save(t, dir, "dog/red.png", picture(3, color.NRGBA{R: 255, A: 255}))
	_, err = Read(dir, Options{})
	wantError(t, err, "dog/red.png", "3×3", "`image-size")
	_, err = Read(dir, Options{Schema: small})
	wantError(t, err, "dog/red.png", "the model takes 1×1")
	table, err = Read(dir, Options{ImageSize: "1"})
	wantTable(t, table, err, "x1|x2|x3 / 51|51|51 / 0|0|0 / 255|0|0")

	resizing := must.Have(feature.Fit(must.Have(Read(dir, Options{ImageSize: "2x1", Color: "gray"})), feature.Options{}))
	table, err = Read(dir+"/dog/red.png", Options{Schema: resizing})
	wantTable(t, table, err, "x1|x2 / 76|76")

	save(t, dir, "dog/red.png", picture(1, color.Gray{})[:45])
	_, err = Read(dir, Options{})
	wantError(t, err, "dog/red.png", "not a whole PNG")
}

func deepPicture(values ...uint16) []byte {
	im := image.NewGray16(image.Rect(0, 0, len(values), 1))
	for x, v := range values {
		im.SetGray16(x, 0, color.Gray16{Y: v})
	}
	var out bytes.Buffer
	must.Have(0, png.Encode(&out, im))
	return out.Bytes()
}

func TestImagesOf16BitsAreReadInFull(t *testing.T) {
	dir := t.TempDir()
	dim, bright := save(t, dir, "a.png", deepPicture(3, 200)), save(t, dir, "b.png", deepPicture(4001, 0))
	table, err := Read(dir, Options{})
	wantTable(t, table, err, "x1|x2 / 3|200 / 4001|0")
	if white := must.Have(feature.Fit(table, feature.Options{})).Image.Max; white != 4095 || must.Have(ReadAll([]string{dim, bright}, Options{})).Image().Max != white {
		t.Errorf("white is %v", white)
	}
	table, err = Read(bright, Options{Schema: must.Have(feature.Fit(must.Have(Read(dim, Options{})), feature.Options{}))})
	wantTable(t, table, err, "x1|x2 / 4001|0")

	// A model of 8 bits sees them as they are shown.
	shallow := must.Have(readText(string(picture(1, color.Gray{Y: 9})), Options{}))
	table, err = readText(string(deepPicture(0x8040)), Options{Schema: must.Have(feature.Fit(shallow, feature.Options{}))})
	wantTable(t, table, err, "x1 / 128")
	save(t, dir, "c.png", picture(2, color.Gray{Y: 1}))
	table, err = Read(dir, Options{ImageSize: "2x1"})
	wantTable(t, table, err, "x1|x2 / 3|200 / 4001|0 / 257|257")
}

func TestGreyWithAlphaIsOneChannel(t *testing.T) {
	chunk := func(kind, data string) string {
		sized := binary.BigEndian.AppendUint32(nil, uint32(len(data)))
		return string(binary.BigEndian.AppendUint32(append(sized, kind+data...), crc32.ChecksumIEEE([]byte(kind+data))))
	}
	var pixels bytes.Buffer
	w := zlib.NewWriter(&pixels)
	must.Have(w.Write([]byte{0, 40, 255, 40, 0}))
	must.Have(0, w.Close())
	file := "\x89PNG\r\n\x1a\n" + chunk("IHDR", "\x00\x00\x00\x02\x00\x00\x00\x01\x08\x04\x00\x00\x00") + chunk("IDAT", pixels.String()) + chunk("IEND", "")
	table, err := readText(file, Options{})
	wantTable(t, table, err, "x1|x2 / 40|255")
}
