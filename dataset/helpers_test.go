package dataset

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func readText(text string, options Options) (*feature.Table, error) {
	options.Stdin = strings.NewReader(text)
	return Read("-", options)
}

// show spells a table as "name|name / cell|cell / ...".
func show(t *feature.Table) string {
	return strings.Join(append([]string{strings.Join(t.Names(), "|")}, showRows(t)...), " / ")
}

func showRows(t *feature.Table) []string {
	rows, row := make([]string, t.Len()), make([]string, len(t.Names()))
	for i := range rows {
		for column := range row {
			row[column] = t.Text(i, column)
		}
		rows[i] = strings.Join(row, "|")
	}
	return rows
}

// stream returns the rows of all chunks.
func stream(paths []string, options Options) (rows []string, err error) {
	r, err := Open(paths, options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	for {
		chunk, err := r.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return rows, err
		}
		rows = append(rows, showRows(chunk)...)
	}
}

func wantTable(t *testing.T, table *feature.Table, err error, want string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if got := show(table); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func save(t testing.TB, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must.Have(w.Write(content))
	must.Have(0, w.Close())
	return packed.Bytes()
}

func encode(name string, parts ...*feature.Table) ([]byte, error) {
	var out bytes.Buffer
	w, err := NewWriter(&out, name)
	if err != nil {
		return nil, err
	}
	err = errors.Join(w.Write(parts...), w.Close())
	return out.Bytes(), err
}

// shared returns a path among the public data sets, or skips the test.
func shared(t testing.TB, path string) string {
	t.Helper()
	root := os.Getenv("EVOAE_DATA")
	if root == "" {
		t.Skip("EVOAE_DATA is not set")
	}
	return filepath.Join(root, path)
}
