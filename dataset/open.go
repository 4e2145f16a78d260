package dataset

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// A source is one path that is being read.
type source struct {
	*format.Source
	file *os.File // nil unless the path is a file
}

// open starts to read a path, less the rows to be skipped.
func open(path string, stdin io.Reader, request format.Request) (s source, err error) {
	if s, err = openPath(path, stdin, request); err != nil || s.Written != nil || request.Skip+request.SkipFooter == 0 {
		return s, err
	}
	if err = skipRows(s.Source, request.Skip, request.SkipFooter); err != nil {
		s.Close()
	}
	return s, err
}

func openPath(path string, stdin io.Reader, request format.Request) (source, error) {
	if path == "-" {
		if stdin == nil {
			stdin = os.Stdin
		}
		return openStream("standard input", stdin, request)
	}
	file, part, info, err := locate(path)
	if err == nil && info.IsDir() {
		return openFolder(file, request)
	}
	if err == nil {
		request.Part = part
		return openFile(file, request)
	}
	name, part, _ := strings.Cut(path, ":")
	if entry, ok := findEntry(name); ok {
		return entry.open(part, request)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	return source{}, err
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
	f, _ := listFolder(found)
	return slices.ContainsFunc(f.data(), func(name string) bool {
		info, err := os.Stat(filepath.Join(found, name))
		return err == nil && os.SameFile(info, target)
	})
}

func openFile(path string, request format.Request) (source, error) {
	f, err := os.Open(path)
	if err != nil {
		return source{}, err
	}
	s, err := openStream(path, f, request)
	if err != nil {
		_ = f.Close()
		return s, err
	}
	s.file, s.Closers = f, append(s.Closers, f)
	return s, nil
}

func openStream(name string, r io.Reader, request format.Request) (s source, err error) {
	in, err := format.NewInput(name, r)
	if err == nil {
		s.Source, err = openInput(in, request)
	}
	return s, err
}

// share returns about how much has been read once so many rows have, or -1 if that is unknown.
func (s source) share(rows int) float64 {
	if s.Rows > 0 {
		return float64(rows) / float64(s.Rows)
	}
	// These fail on a nil file, and on a pipe.
	info, err := s.file.Stat()
	if at, _ := s.file.Seek(0, io.SeekCurrent); err == nil && info.Size() > 0 && at > format.BufferBytes { // else it is small, or not read in order
		return float64(at) / float64(info.Size())
	}
	return -1
}

// skipRows passes over the first and last rows of a source that knows their number.
func skipRows(s *format.Source, first, last int) error {
	end, next, at := s.Rows-last, s.Next, 0
	if end <= first {
		return format.ErrAllSkipped(s.Table.Name)
	}
	for _, side := range []*[]string{&s.Table.SideLabels, &s.Table.SidePaths} {
		if *side != nil {
			*side = (*side)[first:end]
		}
	}
	s.Rows, s.Next = end-first, func() (*cells.Block, error) {
		b, err := next()
		if err != nil {
			return nil, err
		}
		from, to := min(max(first-at, 0), b.Rows), min(max(end-at, 0), b.Rows)
		at += b.Rows
		return b.Slice(from, to, len(s.Table.Header)), nil
	}
	return nil
}
