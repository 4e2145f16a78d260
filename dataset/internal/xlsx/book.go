package xlsx

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// A book is what the sheets of a workbook share. The parts are read here, since
// excelize streams a cell without its type, its format or its formula.
type book struct {
	in       *format.Input
	files    map[string]*zip.File // by path, in lower case
	sheets   []sheetEntry
	texts    []string
	displays []display // of each style
	date1904 bool
	stale    bool // its writer did not compute the formulas
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	path  string // "" for a chart
}

func openBook(in *format.Input) (*book, error) {
	archive, err := in.Zip()
	if err != nil {
		return nil, err
	}
	b := &book{in: in, files: map[string]*zip.File{}}
	for _, file := range archive.File {
		b.files[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	top, err := b.relations("")
	if err != nil {
		return nil, err
	}
	main := cmp.Or(top["officeDocument"], "xl/workbook.xml")
	var workbook struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	parts, err := b.relations(main)
	if err = cmp.Or(err, b.decode(main, &workbook)); err != nil {
		return nil, err
	}
	b.sheets, b.date1904, b.stale = workbook.Sheets, workbook.Properties.Date1904, workbook.Calculation.OnLoad
	for i := range b.sheets {
		b.sheets[i].path = parts[b.sheets[i].ID]
	}
	return b, cmp.Or(b.readStyles(parts["styles"]), b.readTexts(parts["sharedStrings"]))
}

// relations returns the paths of the parts that a part refers to: worksheets by their ids, and others by their types.
func (b *book) relations(from string) (map[string]string, error) {
	var list struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		}
	}
	dir, name := path.Split(from)
	err := b.decode(dir+"_rels/"+name+".rels", &list)
	paths := map[string]string{}
	for _, r := range list.Relationship {
		key := path.Base(r.Type)
		if key == "worksheet" {
			key = r.ID
		}
		if paths[key] = path.Join(dir, r.Target); path.IsAbs(r.Target) {
			paths[key] = r.Target[1:]
		}
	}
	return paths, err
}

func (b *book) open(part string) (*format.Input, error) {
	file := b.files[strings.ToLower(part)]
	if file == nil {
		return nil, fmt.Errorf("%s is not a whole xlsx workbook: it lacks %s", b.in.Name, cells.Quote(part))
	}
	if err := format.CheckUnpacked(int64(file.CompressedSize64), int64(file.UncompressedSize64)); err != nil {
		return nil, b.in.Fail(err)
	}
	return b.in.Member(file, part)
}

func (b *book) decode(part string, into any) error {
	const mostBytes = 64 << 20
	in, err := b.open(part)
	if err == nil && xml.NewDecoder(io.LimitReader(in, mostBytes)).Decode(into) != nil {
		return errDamaged(in)
	}
	return err
}

func errDamaged(part *format.Input) error {
	return fmt.Errorf("%s is damaged or cut short, so this is not a whole xlsx workbook", part.Name)
}

func (b *book) readStyles(part string) error {
	if part == "" {
		return nil
	}
	type entry struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []entry `xml:"numFmts>numFmt"`
		Cells   []entry `xml:"cellXfs>xf"`
	}
	err := b.decode(part, &styles)
	own := map[int]display{}
	for _, f := range styles.Formats {
		own[f.ID] = displayOf(f.Code)
	}
	for _, style := range styles.Cells {
		d, ok := own[style.ID]
		if !ok {
			d = builtInDisplay(style.ID)
		}
		b.displays = append(b.displays, d)
	}
	return err
}

func (b *book) readTexts(part string) error {
	if b.files[strings.ToLower(part)] == nil {
		return nil
	}
	in, err := b.open(part)
	if err == nil {
		err = format.CheckMemory(b.in.Name, 4*in.Size)
	}
	if err != nil {
		return err
	}
	for d := newDecoder(in); ; {
		token, err := d.RawToken()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "si" {
			var c content
			c, err = d.content("si")
			b.texts = append(b.texts, c.text)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errDamaged(in)
		}
	}
}

// A decoder reads XML token by token.
type decoder struct {
	*xml.Decoder
	text, formula []byte
}

func newDecoder(in *format.Input) *decoder { return &decoder{Decoder: xml.NewDecoder(in.Reader)} }

// content is that of a cell or of a shared text.
type content struct {
	text, formula        string
	hasValue, hasFormula bool
}

// content reads up to the end of an element. It joins runs of text, without their phonetic readings.
func (d *decoder) content(element string) (c content, _ error) {
	d.text, d.formula = d.text[:0], d.formula[:0]
	for within, phonetic := "", false; len(d.text)+len(d.formula) <= format.MaxLineBytes; {
		token, _ := d.RawToken() // nil after any fault
		switch t := token.(type) {
		case nil:
			return c, io.ErrUnexpectedEOF
		case xml.StartElement:
			within = t.Name.Local
			phonetic, c.hasFormula, c.hasValue = phonetic || within == "rPh", c.hasFormula || within == "f", c.hasValue || within == "v"
		case xml.EndElement:
			if within, phonetic = "", phonetic && t.Name.Local != "rPh"; t.Name.Local == element {
				c.text, c.formula = unescape(string(d.text)), string(d.formula)
				return c, nil
			}
		case xml.CharData:
			if within == "f" {
				d.formula = append(d.formula, t...)
			} else if !phonetic && (within == "v" || within == "t") {
				d.text = append(d.text, t...)
			}
		}
	}
	return c, format.ErrLongCell
}

var escaped = cells.LazyPattern(`_x[0-9A-Fa-f]{4}_`)

// unescape restores the characters that XML cannot hold.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped().ReplaceAllStringFunc(text, func(code string) string {
		c, _ := strconv.ParseUint(code[2:6], 16, 16) // the pattern has checked it
		return string(rune(c))
	})
}

func attribute(element xml.StartElement, name string) string {
	if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return element.Attr[i].Value
	}
	return ""
}
