package dataset

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/opaque"
)

// writeFolder writes an image of two pixels for each path, whose first pixel is its row.
func writeFolder(dir string, paths ...string) error {
	var pixels []uint8
	for row := range paths {
		pixels = append(pixels, uint8(row), 255)
	}
	w, err := NewFolderWriter(dir)
	if err != nil {
		return err
	}
	defer w.Discard()
	if err := w.Write(nil, feature.FromText("path", paths), must.Have(feature.FromImages(pixels, feature.Image{Height: 1, Width: 2, Max: 255}))); err != nil {
		return err
	}
	return w.Commit()
}

func TestAFolderMirrorsPaths(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	for range 2 { // the second time replaces the first
		must.Have(0, writeFolder(dir, "cats/a.jpg", "cats/a.png", "cats/A.png", "dogs/b.JPEG", ""))
	}
	table, err := Read(dir, Options{})
	wantTable(t, table, err, "x1|x2 / 4|255 / 2|255 / 0|255 / 1|255 / 3|255")
	want := []string{"000005.png", "cats/A-2.png", "cats/a.jpg.png", "cats/a.png", "dogs/b.png"}
	if got := opaque.Open(table).SidePaths; !slices.Equal(got, want) || len(must.Have(os.ReadDir(dir))) != 3 {
		t.Errorf("got the files %q, want only %q", got, want)
	}
}

func TestAFolderSparesOtherFiles(t *testing.T) {
	top := t.TempDir()
	dir, theirs := filepath.Join(top, "out"), must.Have(encode("x.png", must.Have(feature.FromImages([]uint8{1}, feature.Image{Height: 1, Width: 1}))))
	for _, path := range []string{"../up.png", filepath.Join(top, "up.png"), "a/../.."} {
		wantError(t, writeFolder(dir, "fine.png", path), "out of the output folder")
	}
	if left := must.Have(os.ReadDir(top)); len(left) > 0 {
		t.Errorf("a failure left %v", left)
	}
	photo := save(t, dir, "photo.png", theirs)
	wantError(t, writeFolder(dir, "fine.png", "photo.jpg"), "photo.png", "did not write")
	if os.Symlink(top, filepath.Join(dir, "link")) == nil {
		wantError(t, writeFolder(dir, "fine.png", "link/up.png"), "escapes")
	}
	if _, err := os.Stat(filepath.Join(dir, "fine.png")); !errors.Is(err, os.ErrNotExist) || !bytes.Equal(must.Have(os.ReadFile(photo)), theirs) {
		t.Error("a refused folder was changed")
	}
}

func TestDeclaredBytesStayBytes(t *testing.T) {
	codes := must.Have(feature.FromMatrix([]uint8{0, 255, 7, 9}, 2, "code1", "code2"))
	opaque.Open(codes).Types = slices.Repeat([]cells.Type{{Kind: cells.Uint, Bits: 8}}, 2)
	for _, name := range []string{"x.npy", "x.npz", "x.parquet", "x.jsonl"} {
		content := must.Have(encode(name, codes))
		table := must.Get(readText(string(content), Options{}))(t)
		if got := showRows(table); !slices.Equal(got, []string{"0|255", "7|9"}) {
			t.Errorf("%s holds %q", name, got)
		}
		if name != "x.jsonl" && !bytes.Contains(content, []byte("'|u1'")) && opaque.Open(table).Type(1) != opaque.Open(codes).Type(1) {
			t.Errorf("%s does not hold uint8", name)
		}
	}
}
