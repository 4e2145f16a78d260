// Package npz reads one array or table of a zip archive, such as NumPy's npz, or
// the sparse matrix that SciPy saves in one. It writes npz.
package npz

import (
	"archive/zip"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/npy"
	"github.com/evoae/evoae/internal/cells"
)

// Format is any zip archive.
var Format = format.Format{
	Recognise: (*format.Input).IsZip, Open: open, HasParts: true,
	Extensions: []string{".npz"}, NewWriter: func(out io.Writer, _ string) format.Writer { return &writer{out: out} },
}

// An archive is the files of a zip, under their names less ".npy".
type archive struct {
	in    *format.Input
	names []string
	files map[string]*zip.File
}

func open(in *format.Input, request format.Request) (*format.Source, error) {
	directory, err := in.Zip()
	if err != nil {
		return nil, err
	}
	a := archive{in: in, files: map[string]*zip.File{}}
	for _, file := range directory.File {
		if name := strings.TrimSuffix(file.Name, ".npy"); !file.FileInfo().IsDir() && !strings.HasPrefix(name, "__MACOSX/") {
			a.names, a.files[name] = append(a.names, name), file
		}
	}
	asked := strings.TrimSuffix(request.Part, ".npy")
	if asked == "" && a.isSparse() {
		return a.openSparse()
	}
	name, err := a.choose(asked, request)
	if err != nil {
		return nil, err
	}
	s, err := a.open(name, request)
	if err == nil && asked == "" && len(a.names) > 1 {
		s.Table.Remarks = append(s.Table.Remarks, fmt.Sprintf("%s: read the array %s; FILE:NAME reads another", in.Name, cells.Quote(name)))
	}
	return s, err
}

func (a archive) open(name string, request format.Request) (*format.Source, error) {
	in, err := a.in.Member(a.files[name], name)
	if err != nil {
		return nil, err
	}
	if in.IsZip() { // it might hold itself
		return nil, fmt.Errorf("%s is an archive within an archive; unpack it", in.Name)
	}
	request.Part = ""
	return request.Open(in, request)
}

// choose takes the part asked for, the only file, or the only array of the
// right form: a vector for labels, and anything wider for data.
func (a archive) choose(asked string, request format.Request) (string, error) {
	switch {
	case a.files[asked] != nil:
		return asked, nil
	case len(a.names) == 0:
		return "", fmt.Errorf("%s is empty", a.in.Name)
	case len(a.names) == 1 && asked == "":
		return a.names[0], nil
	}
	var fitting []string
	for _, name := range a.names {
		if asked == "" && a.files[name].Name != name {
			if shape := a.shape(name); len(shape) > 0 && (len(shape) == 1 || len(shape) == 2 && shape[1] == 1) == request.Labels {
				fitting = append(fitting, name)
			}
		}
	}
	if len(fitting) == 1 {
		return fitting[0], nil
	}
	example := append(fitting, a.names...)[0]
	return "", fmt.Errorf("%s holds %s; name one, as in %s", a.in.Name, cells.QuoteList(a.names), cells.Quote(filepath.Base(a.in.Name)+":"+example))
}

// shape returns that of an array, or nil if it cannot be read.
func (a archive) shape(name string) []int {
	in, err := a.in.Member(a.files[name], name)
	if err != nil {
		return nil
	}
	header, _ := npy.ReadHeader(in)
	return header.Shape
}
