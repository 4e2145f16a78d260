package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

type formula string

// workbook saves rows from A1 on, after edit, if there is one, has seen them.
func workbook(t *testing.T, rows [][]any, edit func(*excelize.File)) string {
	book := excelize.NewFile()
	for y, row := range rows {
		for x, value := range row {
			cell := must.Have(excelize.CoordinatesToCellName(x+1, y+1))
			if text, ok := value.(formula); ok {
				must.Have(0, book.SetCellFormula("Sheet1", cell, string(text)))
			} else if value != nil {
				must.Have(0, book.SetCellValue("Sheet1", cell, value))
			}
		}
	}
	if edit != nil {
		edit(book)
	}
	return save(t, t.TempDir(), "book.xlsx", must.Have(book.WriteToBuffer()).Bytes())
}

func TestACellsFormatCodeDecidesItsType(t *testing.T) {
	const noon = 45352.5 // of 1 March 2024
	for _, c := range []struct {
		code  any
		value float64
		want  string
	}{
		{`#,##0.00 [$EUR]`, 136.88, "136.88"}, {`[$CHF-807] #,##0.00`, 114.87, "114.87"}, {`0.0 "kWh"`, 831.94, "831.94"}, {`0 "days"`, 921.48, "921.48"},
		{`General\ \d\a\y\s`, 3, "3"}, {`0.0 kWh`, 2.5, "2.5"}, {`[Red]0.00E+00;[Magenta]-0`, 5, "5"}, {`_(* "-"??_)`, 0.5, "0.5"}, {49, 7, "7"},
		{`yyyy-mm`, 45352, "2024-03-01"}, {`m/d`, 45352, "2024-03-01"}, {`yyyymmdd`, 45352, "2024-03-01"}, {`mmm`, 45352, "2024-03-01"},
		{`[$-409]dddd;@`, 45352, "2024-03-01"}, {14, 45352, "2024-03-01"}, {31, 45352, "2024-03-01"}, {14, 1, "1900-01-01"},
		{`yyyy-mm-dd`, noon, "2024-03-01 12:00:00"}, {22, 45352, "2024-03-01 00:00:00"}, {`yyyy-mm-dd hh:mm:ss.000`, noon + 0.1/86400, "2024-03-01 12:00:00.1"},
		{`h:mm AM/PM`, 0.75, "18:00:00"}, {`mm:ss.0`, 84.25 / 86400, "00:01:24.25"}, {`[h]:mm`, 26.0 / 24, "26:00"}, {46, 617.5 / 24, "617:30:00"},
	} {
		style := &excelize.Style{}
		if code, ok := c.code.(string); ok {
			style.CustomNumFmt = &code
		} else {
			style.NumFmt = c.code.(int)
		}
		path := workbook(t, [][]any{{"v"}, {c.value}, {2}}, func(book *excelize.File) {
			must.Have(0, book.SetCellStyle("Sheet1", "A2", "A2", must.Have(book.NewStyle(style))))
		})
		if table := must.Have(Read(path, Options{ID: []string{"v"}})); show(table) != "v / "+c.want+" / 2" {
			t.Errorf("%v in the format %v reads as %s, want %s", c.value, c.code, show(table), c.want)
		}
	}
}

func TestDatesCountFrom1904IfTheWorkbookSaysSo(t *testing.T) {
	table, err := Read(workbook(t, [][]any{{"v"}}, func(book *excelize.File) {
		must.Have(0, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
		must.Have(0, book.SetCellValue("Sheet1", "A2", time.Date(2024, 1, 31, 6, 0, 0, 0, time.UTC)))
	}), Options{})
	wantTable(t, table, err, "v / 2024-01-31 06:00:00")
}

func TestMergedCellsHaveTheirValue(t *testing.T) {
	rows := [][]any{{"Report"}, {"site", "a", "b"}, {"north", 1, 2}, {nil, 3, 4}, {"south", 5}, {nil, 6, 7}, {}, {"Source: us"}}
	table, err := Read(workbook(t, rows, func(book *excelize.File) {
		for _, area := range []string{"A5:A6", "A1:C1", "A3:A4", "B5:C5", "A8:C8"} {
			must.Have(0, book.MergeCell("Sheet1", area[:2], area[3:]))
		}
	}), Options{})
	wantTable(t, table, err, "site|a|b / north|1|2 / north|3|4 / south|5|5 / south|6|7")
	wantNote(t, table.Notes(), "ends above row 8")
}

// rawWorkbook has a sheet whose rows, below the header a and b, are given as XML.
func rawWorkbook(calculation, rows string) string {
	relation := `<Relationships><Relationship Id="r1" Type="x/%s" Target="%s"/><Relationship Id="r2" Type="x/sharedStrings" Target="s.xml"/></Relationships>`
	return string(zipped("[Content_Types].xml", "", "_rels/.rels", fmt.Sprintf(relation, "officeDocument", "xl/w.xml"),
		"xl/_rels/w.xml.rels", fmt.Sprintf(relation, "worksheet", "/xl/sheet1.xml"),
		"xl/w.xml", `<workbook><sheets><sheet name="S" id="r1"/></sheets>`+calculation+`</workbook>`,
		"xl/s.xml", `<sst><si><r><t>a</t></r><r><t>_x0041_</t></r><rPh><t>reading</t></rPh></si></sst>`,
		"xl/sheet1.xml", `<x:worksheet><x:sheetData><row><c t="s"><v>0</v></c><c t="inlineStr"><is><t>b</t></is></c></row>`+rows))
}

func TestFormulasNeedAStoredValue(t *testing.T) {
	const end, uncomputed = `</x:sheetData></x:worksheet>`, `<calcPr fullCalcOnLoad="1"/>`
	const computed = `<row><c><f>1-1</f><v>0</v></c><c t="str"><f>""</f><v></v></c></row><row><c><v>1.1000000000000001</v></c><c><v>2</v></c></row>` + end
	table, err := readText(rawWorkbook("", computed), Options{ID: []string{"1"}})
	wantTable(t, table, err, "aA|b / 0| / 1.1|2")
	_, err = readText(rawWorkbook(uncomputed, computed), Options{})
	wantError(t, err, `row 2, column 1: the formula "=1-1" has no stored value`)

	book := rawWorkbook("", `<row><c><v>1</v></c><c><f>A2*2</f><v/></c></row>`+end)
	_, err = readText(book, Options{})
	wantError(t, err, `"=A2*2"`)
	table, err = readText(book, Options{Schema: must.Have(feature.Fit(must.Have(readText("aA\n1\n2\n", Options{})), feature.Options{}))})
	wantTable(t, table, err, "aA|b / 1|")
}

func TestDamagedSheetsAreRefused(t *testing.T) {
	for _, rows := range []string{strings.Repeat("<row><c><v>1</v></c></row>", 100), `<row><c t="s"><v>9</v></c></row></x:sheetData>`, `<row><c r="ZZZZ2"/></row></x:sheetData>`} {
		_, err := readText(rawWorkbook("", rows), Options{})
		wantError(t, err, "sheet1.xml", "damaged or cut short")
	}
}

func TestASheetIsSkippedAndLinedUpAsTextIs(t *testing.T) {
	path := workbook(t, [][]any{{9, 9}, {"a", "b"}, {1, 2}, {}, {3, 4}, {}, {5, 6}}, nil)
	table, err := Read(path, Options{Skip: 1, SkipFooter: 2})
	wantTable(t, table, err, "a|b / 1|2 / 3|4")
	rows := must.Have(stream([]string{path}, Options{Skip: 1, SkipFooter: 1, Schema: must.Have(feature.Fit(table, feature.Options{}))}))
	if !slices.Equal(rows, []string{"1|2", "|", "3|4"}) {
		t.Errorf("got %q", rows)
	}
}

func TestWorkbook(t *testing.T) {
	book := excelize.NewFile()
	must.Have(book.NewSheet("Data"))
	noon := time.Date(2024, 1, 31, 12, 30, 0, 0, time.UTC)
	rows := map[string][]any{"B1": {"A title"}, "B3": {"when", "size", "ok", "code"}, "B4": {noon, 1.23456789, true, "007"}, "B6": {noon, nil, false}}
	for cell, row := range rows {
		must.Have(0, book.SetSheetRow("Data", cell, &row))
	}
	must.Have(0, book.SetCellStyle("Data", "C4", "C4", must.Have(book.NewStyle(&excelize.Style{NumFmt: 2}))))
	path := save(t, t.TempDir(), "book.xlsx", must.Have(book.WriteToBuffer()).Bytes())
	table, err := Read(path, Options{})
	wantTable(t, table, err, "when|size|ok|code / 2024-01-31 12:30:00|1.23456789|TRUE|007 / 2024-01-31 12:30:00||FALSE|")
	if got := table.Where(1); got != path+", row 6" {
		t.Errorf("row 1 is from %s", got)
	}
	_, err = Read(path+":Other", Options{})
	wantError(t, err, `"Sheet1", "Data"`)
}

func TestASheetsTextMayHaveDecimalCommas(t *testing.T) {
	read := func(decimal string, texts ...string) (*feature.Table, error) {
		return readText(string(must.Have(encode("a.xlsx", feature.FromText("v", texts)))), Options{Decimal: decimal})
	}
	table, err := read("", "39,1", "2.5", "2.125")
	wantTable(t, table, err, "v / 39.1 / 2.5 / 2.125")
	_, err = read("", "39,1", "3.750")
	wantError(t, err, `row 3: "3.750"`, "`decimal")
	table, err = read("comma", "39,1", "3.750")
	wantTable(t, table, err, "v / 39.1 / 3750")
}
