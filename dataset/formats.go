package dataset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/delimited"
	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/idx"
	"github.com/evoae/evoae/dataset/internal/images"
	"github.com/evoae/evoae/dataset/internal/jsonl"
	"github.com/evoae/evoae/dataset/internal/npy"
	"github.com/evoae/evoae/dataset/internal/npz"
	"github.com/evoae/evoae/dataset/internal/parquet"
	"github.com/evoae/evoae/dataset/internal/xlsx"
	"github.com/evoae/evoae/internal/cells"
)

// formats lists every format, in the order in which they are tried. Text takes whatever is left.
var formats = []*format.Format{&xlsx.Format, &npz.Format, &npy.Format, &idx.Format, &parquet.Format, &images.Format, &jsonl.Format, &delimited.Format}

// foreign lists formats that are recognised only to be refused, by their first bytes.
var foreign = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "an old or encrypted Excel file; save it as xlsx or CSV"},
	{"\x28\xb5\x2f\xfd", "packed with zstd; unpack it"},
	{"\xfd7zXZ", "packed with xz; unpack it"},
	{"BZh91AY", "packed with bzip2; unpack it"},
	{"\x89HDF", "an HDF5 file; save it as npy or Parquet"},
	{"ARROW1", "an Arrow file; save it as Parquet"},
	{"%PDF-", "a PDF file, not a table"},
	{"<!DOCTYPE", "a web page, not a table"},
	{"<?xml", "XML; save it as CSV or xlsx"},
}

// openInput recognises a format by its content.
func openInput(in *format.Input, request format.Request) (*format.Source, error) {
	f := formats[slices.IndexFunc(formats, func(f *format.Format) bool { return f.Recognise != nil && f.Recognise(in) })]
	if request.Part != "" && !f.HasParts {
		return nil, fmt.Errorf("%s has no part %s: only xlsx, npz and zip files have parts", in.Name, cells.Quote(request.Part))
	}
	if f == &delimited.Format {
		if err := checkText(in); err != nil {
			return nil, err
		}
	}
	request.Open = openInput
	return f.Open(in, request)
}

// jsonStart matches a list of objects or lists.
var jsonStart = cells.LazyPattern(`^(\x{feff})?\s*\[\s*(\{\s*"|\[)`)

// checkText refuses what would only pass for delimited text.
func checkText(in *format.Input) error {
	for _, other := range foreign {
		if in.StartsWith(other.magic) {
			return fmt.Errorf("%s is %s", in.Name, other.advice)
		}
	}
	if head, _ := in.Peek(min(in.Buffered(), 64)); jsonStart().Match(head) {
		return fmt.Errorf("%s is a JSON array; save it as JSON Lines, with one object on each line", in.Name)
	}
	if extension := strings.ToLower(filepath.Ext(in.Name)); !slices.Contains([]*format.Format{nil, &delimited.Format}, formatOf(extension)) {
		return fmt.Errorf("%s is empty, damaged or not a %s file", in.Name, extension)
	}
	return nil
}

// formatOf returns the format whose files have an extension, or nil.
func formatOf(extension string) *format.Format {
	if i := slices.IndexFunc(formats, func(f *format.Format) bool { return slices.Contains(f.Extensions, extension) }); i >= 0 {
		return formats[i]
	}
	return nil
}
