package dataset

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/must"
)

func TestGetVerifiesUnpackedContent(t *testing.T) {
	t.Setenv("EVOAE_CACHE", t.TempDir())
	content := []byte("1,2\n3,4\n")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/good/rows.gz":
			must.Have(w.Write(gzipped(content)))
		case "/wrong/rows.gz":
			must.Have(w.Write(gzipped([]byte("1,2\n3,5\n"))))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	e := Entry{Name: "tiny", mirrors: []string{server.URL + "/wrong", server.URL + "/gone"},
		parts: map[string]part{"train": {{"rows.gz", int64(len(content)), fmt.Sprintf("%x", sha256.Sum256(content))}}}}
	wantError(t, e.get(t.Context(), nil), "checksum", "404", "copy rows.gz", e.Dir())
	if left := must.Have(os.ReadDir(e.Dir())); len(left) > 0 || e.Cached() {
		t.Errorf("a failed download left %v", left)
	}

	e.mirrors = append(e.mirrors, server.URL+"/good")
	save(t, e.Dir(), "rows.gz", []byte("damaged"))
	var heard int64
	must.Have(0, e.get(t.Context(), func(_ string, done, _ int64) { heard = done }))
	table, err := Read(filepath.Join(e.Dir(), "rows.gz"), Options{})
	wantTable(t, table, err, "x1|x2 / 1|2 / 3|4")
	before := requests.Load()
	if must.Have(0, e.get(t.Context(), nil)); requests.Load() != before || heard == 0 {
		t.Errorf("%d requests for a cached file; progress heard of %d bytes", requests.Load()-before, heard)
	}
}

func TestGetKnowsTheRealFiles(t *testing.T) {
	server := httptest.NewServer(http.FileServer(http.Dir(shared(t, "."))))
	defer server.Close()
	t.Setenv("EVOAE_CACHE", t.TempDir())
	t.Setenv("EVOAE_MIRROR", server.URL)
	for name, rows := range map[string]int{"optdigits": 1797, "mnist": 10_000} {
		_, err := Read(name, Options{})
		wantError(t, err, "evoae data get "+name)
		must.Have(Get(t.Context(), name, nil))
		schema := must.Have(feature.Fit(must.Have(Read(name+":test", Options{})), feature.Options{}))
		if schema.Rows != rows || schema.Image == nil || !schema.Unit || strings.Join(schema.Classes, "") != "0123456789" {
			t.Errorf("%s has %d rows of %v in the classes %v", name, schema.Rows, schema.Image, schema.Classes)
		}
	}
}
