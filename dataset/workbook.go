package dataset

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/evoae/evoae/internal/cells"
)

// A sheetReader reads one sheet of an xlsx workbook. It takes raw values, and
// learns from how the first rows are shown which columns are dates or booleans.
type sheetReader struct {
	source
	book        *excelize.File
	raw         *excelize.Rows
	line        int      // rows taken from raw
	pending     []record // the sample's rows, not yet handed out
	shown       map[int]string
	size, cells int64 // of the file, and handed out
	date1904    bool
	builder     rowBuilder
}

// What a number in a sheet may stand for, besides a date's layout.
const shownAsBoolean = "boolean"

var shownAsTime = cells.LazyPattern(`(?i)\d:\d\d|\d[-/.]\d+[-/.]\d|\d[-/ ]+[a-z]{3}|^[a-z]{3,9}[-/ ]\d`)

func openWorkbook(name string, file *io.SectionReader, members []*zip.File, part string, options Options) (*source, error) {
	if err := checkMembers(members); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s := &sheetReader{shown: map[int]string{}, size: file.Size()}
	s.layout.Name = name
	s.next = func() (b *cells.Block, err error) {
		err = guard(func() error {
			b, err = s.nextBlock()
			return err
		})
		return b, err
	}
	if err := guard(func() error { return s.open(file, part, options) }); err != nil {
		s.close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &s.source, nil
}

// checkMembers reads a workbook's parts through, because the library takes a
// damaged sheet for a short one.
func checkMembers(members []*zip.File) error {
	var unpacked uint64
	for _, member := range members {
		if unpacked += member.UncompressedSize64; unpacked > maxHeldBytes {
			return errHeldBytes
		}
	}
	for _, member := range members {
		const tailBytes = 256
		var tail []byte
		r, err := member.Open()
		if err == nil {
			_, err = io.CopyN(io.Discard, r, max(0, int64(member.UncompressedSize64)-tailBytes))
		}
		if err == nil {
			tail, err = io.ReadAll(r)
		}
		isSheet := path.Dir(member.Name) == "xl/worksheets" && path.Ext(member.Name) == ".xml"
		if err != nil || isSheet && len(tail) == tailBytes && !bytes.Contains(tail, []byte("worksheet>")) {
			return fmt.Errorf("its part %s is damaged or cut short", cells.Quote(member.Name))
		}
	}
	return nil
}

func (s *sheetReader) open(file io.Reader, part string, options Options) (err error) {
	if s.book, err = excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: maxHeldBytes}); err != nil {
		return fmt.Errorf("not a whole xlsx workbook: %w", err)
	}
	s.closers = append(s.closers, s.book)
	if properties, err := s.book.GetWorkbookProps(); err == nil && properties.Date1904 != nil {
		s.date1904 = *properties.Date1904
	}
	sheets := s.book.GetSheetList()
	for _, sheet := range sheets {
		if visible, _ := s.book.GetSheetVisible(sheet); part == "" && !visible || part != "" && !strings.EqualFold(part, sheet) {
			continue
		}
		sample, err := s.sample(sheet)
		if err != nil {
			return err
		}
		if len(sample) == 0 {
			continue
		}
		if part == "" && len(sheets) > 1 {
			s.layout.Remarks = []string{fmt.Sprintf("%s: read the sheet %s; FILE:SHEET reads another", s.layout.Name, cells.Quote(sheet))}
		}
		return s.start(sample, options)
	}
	if part != "" {
		return fmt.Errorf("the sheet %s is empty or absent; the sheets are %s", cells.Quote(part), cells.QuoteList(sheets))
	}
	return errors.New("the workbook is empty")
}

// sample reads a sheet's first rows, padded to one width.
func (s *sheetReader) sample(sheet string) (sample []record, err error) {
	shown, err := s.book.Rows(sheet)
	if err != nil {
		return nil, err
	}
	defer func() { _ = shown.Close() }()
	if s.raw, err = s.book.Rows(sheet); err != nil {
		return nil, err
	}
	s.closers, s.line = slices.Insert(s.closers, 0, io.Closer(s.raw)), 0
	width := 0
	for !sampleFull(sample) && shown.Next() {
		r, err := s.nextRecord()
		if err != nil {
			return nil, err
		}
		texts, err := shown.Columns()
		if err != nil {
			return nil, err
		}
		s.learnFormats(r.fields, texts)
		if r.filled() > 0 {
			sample, width = append(sample, r), max(width, len(r.fields))
		}
	}
	for i := range sample {
		sample[i].fields = append(sample[i].fields, make([]string, width-len(sample[i].fields))...)
	}
	return sample, nil
}

// learnFormats notes what each column shows, and rewrites raw's cells that show it.
func (s *sheetReader) learnFormats(raw, shown []string) {
	for column, text := range shown[:min(len(raw), len(shown))] {
		serial, ok := cells.ParseNumber(raw[column])
		switch {
		case !ok:
			continue
		case isNumber(text):
			delete(s.shown, column) // what stood above was in a title
		case text == "TRUE" || text == "FALSE":
			s.shown[column] = shownAsBoolean
		case !shownAsTime().MatchString(text):
			continue
		case serial < 1:
			s.shown[column] = clockLayout
		case strings.Contains(text, ":"):
			s.shown[column] = dateTimeLayout
		default:
			s.shown[column] = time.DateOnly
		}
		raw[column] = s.spell(raw[column], column)
	}
}

func (s *sheetReader) spell(raw string, column int) string {
	layout := s.shown[column]
	if layout == "" {
		return raw
	}
	serial, ok := cells.ParseNumber(raw)
	if ok && layout == shownAsBoolean && (serial == 0 || serial == 1) {
		return []string{"FALSE", "TRUE"}[int(serial)]
	}
	at, err := excelize.ExcelDateToTime(serial, s.date1904)
	if !ok || layout == shownAsBoolean || err != nil {
		return raw
	}
	return at.Round(time.Millisecond).Format(layout)
}

func (s *sheetReader) nextRecord() (record, error) {
	if !s.raw.Next() {
		return record{}, errors.Join(s.raw.Error(), io.EOF)
	}
	fields, err := s.raw.Columns(excelize.Options{RawCellValue: true})
	for i, field := range fields {
		if len(field) > maxCellBytes {
			return record{}, fmt.Errorf("row %d, column %d: %w", s.line+1, i+1, errLongCell)
		}
		fields[i] = strings.TrimSpace(field)
	}
	s.line++
	return record{fields: fields, line: s.line - 1}, err
}

func (s *sheetReader) start(sample []record, options Options) error {
	l := findLayout(sample, &options)
	if err := l.describe(&s.source, sample); err != nil {
		return err
	}
	l.fewest = 0 // a sheet does not store a row's last empty cells
	s.pending = sample[l.firstRow():]
	s.builder = rowBuilder{layout: l, spelt: options.spelt(s.layout.Header, s.layout.HasNames)}
	var err error
	s.builder.marks, err = sheetMarks(s.pending, options.Decimal)
	return err
}

func (s *sheetReader) nextBlock() (*cells.Block, error) {
	b := s.builder
	for b.block.Rows < chunkRows(b.width) {
		r, err := s.nextRow()
		if errors.Is(err, io.EOF) && s.raw.Error() == nil {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.layout.Name, err)
		}
		for column, field := range r.fields {
			if err := b.add(field, column); err != nil {
				return nil, (&rowError{r.line, column + 1, err}).locate(s.layout.Name, "row", 1)
			}
		}
		if r.filled() == 0 {
			b.block.Doubles = b.block.Doubles[:b.start]
		} else if failure := b.endRow(r.line, false); failure != nil {
			return nil, failure.locate(s.layout.Name, "row", 1)
		}
	}
	if b.block.Rows == 0 {
		return nil, io.EOF
	}
	if s.cells += int64(len(b.block.Doubles)); !b.options.streaming { // a few far-flung cells can span a vast table
		if err := checkUnpacked(s.size, 8*s.cells); err != nil {
			return nil, fmt.Errorf("%s: %w", s.layout.Name, err)
		}
	}
	b.block.File = s.layout.Name
	s.dropTotals(&b.block, columnSums(&b.block, b.width))
	b.block.Compact()
	return &b.block, nil
}

func (s *sheetReader) nextRow() (record, error) {
	if len(s.pending) > 0 {
		r := s.pending[0]
		s.pending = s.pending[1:]
		return r, nil
	}
	r, err := s.nextRecord()
	for column := range s.shown {
		if column < len(r.fields) {
			r.fields[column] = s.spell(r.fields[column], column)
		}
	}
	return r, err
}
