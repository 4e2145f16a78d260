package dataset

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

// The pages end within blocks and tiles, and those of Long change between numbers and words.
func TestParquetPagesOfNumbersGiveTheirCells(t *testing.T) {
	type row struct {
		Single  float32
		Gappy   *float64
		Indexed *int32 `parquet:",dict"`
		Long    int64
		Word    string
	}
	rows, want := make([]row, 20_000), make([][5]string, 20_000)
	for i := range rows {
		rows[i] = row{Single: float32(i) / 4, Long: int64(i), Word: fmt.Sprint("w", i%3)}
		if i%5000 == 4999 {
			rows[i].Long += 1 << 60
		}
		want[i] = [5]string{fmt.Sprint(rows[i].Single), "", "", fmt.Sprint(rows[i].Long), rows[i].Word}
		if i%7 > 0 {
			rows[i].Gappy, want[i][1] = new(float64(i)/10), fmt.Sprint(float64(i)/10)
		}
		if i%11 > 0 && (i < 3000 || i > 6000) {
			rows[i].Indexed, want[i][2] = new(int32(i%13-6)), fmt.Sprint(i%13-6)
		}
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, parquet.PageBufferSize(3000), parquet.MaxRowsPerRowGroup(7001)); err != nil {
		t.Fatal(err)
	}
	for _, threads := range []int{1, 3} {
		table := must.Have(Read(save(t, t.TempDir(), "rows.parquet", file.Bytes()), Options{Threads: threads}))
		for i := range rows {
			for column, text := range want[i] {
				if got := table.Text(i, column); got != text {
					t.Fatalf("%d threads, row %d, column %d: got %q, want %q", threads, i, column, got, text)
				}
			}
		}
	}
}

func TestParquetOfFloat32AloneGivesItsCells(t *testing.T) {
	type indexed struct {
		Plain   float32
		Indexed *float32 `parquet:",dict"`
	}
	const rows, width = 20_000, 19
	values, few := make([]float32, rows*width), make([]indexed, rows)
	for i := range values {
		if values[i] = float32(i) / 10; i%1001 == 7 && i > len(values)/2 {
			values[i] = float32(math.NaN())
		}
	}
	for i := range few {
		if few[i].Plain = float32(i) / 10; i%7 > 0 {
			few[i].Indexed = new(float32(i%13) / 10)
		}
	}
	want := must.Have(feature.FromMatrix(values, width))
	for _, threads := range []int{1, 3} {
		table, err := readText(string(must.Have(encode("rows.parquet", want))), Options{Threads: threads})
		wantTable(t, table, err, show(want))
	}
	table := must.Have(readText(string(parquetFile(few, parquet.PageBufferSize(3000))), Options{}))
	for i, row := range few {
		if got := table.Number(i, 1); table.Text(i, 0) != fmt.Sprint(row.Plain) || math.IsNaN(got) != (row.Indexed == nil) || row.Indexed != nil && got != float64(*row.Indexed) {
			t.Fatalf("row %d reads as %s and %v", i, table.Text(i, 0), got)
		}
	}
}
