package dataset

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// A source yields the blocks of one table.
type source struct {
	layout  cells.Grid                   // all but the blocks
	unnamed []bool                       // columns that had no name, where they may be mere margins
	next    func() (*cells.Block, error) // io.EOF after the last
	rows    int                          // if they are known beforehand
	sums    []float64                    // of each column so far
	share   func() float64               // of the table that has been read; nil if unknown
	closers []io.Closer
}

func (s *source) close() {
	for _, closer := range s.closers {
		_ = closer.Close() // nothing was written
	}
}

func open(path string, options Options) (*source, error) {
	if path == "-" {
		stdin := options.Stdin
		if stdin == nil {
			stdin = os.Stdin
		}
		return openStream("standard input", stdin, "", options)
	}
	file, part, info, err := locate(path)
	if err == nil && info.IsDir() {
		return openFolder(file, options)
	}
	if err == nil {
		return openFile(file, part, options)
	}
	name, part, _ := strings.Cut(path, ":")
	if entry, ok := findEntry(name); ok {
		return entry.open(part, options)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	return nil, err
}

// locate finds the file or folder that a path names, with any part after a colon.
func locate(path string) (file, part string, info fs.FileInfo, err error) {
	if info, err = os.Stat(path); err == nil {
		return path, "", info, nil
	}
	for cut := strings.LastIndexByte(path, ':'); cut > 0; cut = strings.LastIndexByte(path[:cut], ':') {
		if info, err := os.Stat(path[:cut]); err == nil && info.Mode().IsRegular() {
			return path[:cut], path[cut+1:], info, nil
		}
	}
	return "", "", nil, err
}

// Reads reports whether reading path would read the existing file, so that a
// caller can refuse to write over its own input.
func Reads(path, file string) bool {
	target, err := os.Stat(file)
	if err != nil || !target.Mode().IsRegular() {
		return false
	}
	found, _, info, err := locate(path)
	if err != nil || !info.IsDir() {
		return err == nil && os.SameFile(info, target)
	}
	names, others, _ := listImages(found)
	if len(names) == 0 {
		names = slices.DeleteFunc(others, func(name string) bool { return !isCatalogFile(name) })
	}
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(found, name))
		return err == nil && os.SameFile(info, target)
	})
}

func openFile(path, part string, options Options) (*source, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s, err := openStream(path, f, part, options)
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	s.closers = append(s.closers, f)
	if info, err := f.Stat(); s.rows == 0 && err == nil && info.Mode().IsRegular() {
		s.share = func() float64 {
			if at, _ := f.Seek(0, io.SeekCurrent); at > inputBuffer { // else it is small, or not read in order
				return float64(at) / float64(info.Size())
			}
			return -1
		}
	}
	return s, nil
}

// foreign lists formats that are recognised only to be refused, by their first bytes.
var foreign = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "an old or encrypted Excel file; save it as xlsx or CSV"},
	{"\x28\xb5\x2f\xfd", "packed with zstd; unpack it, or pipe it in"},
	{"\xfd7zXZ", "packed with xz; unpack it, or pipe it in"},
	{"BZh91AY", "packed with bzip2; unpack it, or pipe it in"},
	{"\x89HDF", "an HDF5 file; save it as npy or Parquet"},
	{"ARROW1", "an Arrow file; save it as Parquet"},
	{"%PDF-", "a PDF file, not a table"},
	{"<!DOCTYPE", "a web page, not a table"},
	{"<?xml", "XML; save it as CSV or xlsx"},
}

// openStream recognises a format by its first bytes.
func openStream(name string, r io.Reader, part string, options Options) (*source, error) {
	in, err := newInput(name, r)
	if err != nil {
		return nil, err
	}
	switch {
	case in.startsWith("PK\x03\x04"):
		return openZip(in, part, options)
	case part != "":
		return nil, fmt.Errorf("%s has no part %s: only xlsx, npz and zip files have parts", name, cells.Quote(part))
	case in.startsWith("\x93NUMPY"):
		return openNPY(in)
	case in.startsWith("\x00\x00"):
		return openIDX(in)
	case in.startsWith("PAR1\x15"), in.startsWith("PAR1") && strings.HasSuffix(name, ".parquet"):
		return openParquet(in, options)
	case in.startsWith("\x89PNG"), in.startsWith("\xff\xd8\xff"):
		return openImage(in, options)
	}
	for _, format := range foreign {
		if in.startsWith(format.magic) {
			return nil, fmt.Errorf("%s is %s", name, format.advice)
		}
	}
	if in.isJSON() {
		return nil, fmt.Errorf("%s is JSON; save it as CSV or Parquet", name)
	}
	if extension := strings.ToLower(filepath.Ext(name)); slices.Contains([]string{".npy", ".npz", ".parquet", ".xlsx"}, extension) {
		return nil, fmt.Errorf("%s is empty, damaged or not a %s file", name, extension)
	}
	return openText(in, options)
}

// openZip opens a workbook, or one member of an npz or zip file.
func openZip(in *input, part string, options Options) (*source, error) {
	file, err := in.whole()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no member is written to disk
		return nil, fmt.Errorf("%s is cut short or damaged: %w", in.name, err)
	}
	var members []*zip.File
	var unpacked int64
	for _, member := range archive.File {
		unpacked += int64(min(member.UncompressedSize64, 1<<40))
		if !member.FileInfo().IsDir() && !strings.HasPrefix(member.Name, "__MACOSX/") {
			members = append(members, member)
		}
	}
	if err := checkUnpacked(file.Size(), unpacked); err != nil {
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	if slices.ContainsFunc(members, func(f *zip.File) bool { return f.Name == "[Content_Types].xml" }) {
		return openWorkbook(in.name, file, members, part, options)
	}
	member, err := chooseMember(in.name, members, part, options)
	if err != nil {
		return nil, err
	}
	s, err := openMember(in.name, member, options)
	if err == nil && part == "" && len(members) > 1 {
		s.layout.Remarks = append(s.layout.Remarks, fmt.Sprintf("%s: read the array %s; FILE:NAME reads another", in.name, cells.Quote(memberName(member))))
	}
	return s, err
}

func memberName(member *zip.File) string { return strings.TrimSuffix(member.Name, ".npy") }

func openMember(archive string, member *zip.File, options Options) (*source, error) {
	name := archive + ":" + strings.Trim(cells.Quote(memberName(member)), `"`)
	r, err := member.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	in, err := newInput(name, r)
	if err != nil {
		return nil, err
	}
	if in.packed == nil {
		in.size = int64(member.UncompressedSize64)
	}
	if in.startsWith("\x93NUMPY") {
		return openNPY(in)
	}
	return openText(in, options)
}

// chooseMember takes the part asked for, the only member, or the only array of
// the right form: a vector for labels, and anything wider for data.
func chooseMember(archive string, members []*zip.File, part string, options Options) (*zip.File, error) {
	var names []string
	var fitting []*zip.File
	for _, member := range members {
		if part != "" && (part == member.Name || part == memberName(member)) || part == "" && len(members) == 1 {
			return member, nil
		}
		names = append(names, memberName(member))
		if part == "" && strings.HasSuffix(member.Name, ".npy") {
			if s, err := openMember(archive, member, options); err == nil && (len(s.layout.Header) == 1) == options.readLabels {
				fitting = append(fitting, member)
			}
		}
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(names) == 0:
		return nil, fmt.Errorf("%s is empty", archive)
	}
	return nil, fmt.Errorf("%s holds %s; name one, as in %s", archive, cells.QuoteList(names), cells.Quote(filepath.Base(archive)+":"+names[0]))
}
