package dataset

import (
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/images"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// A FolderWriter writes each row as a PNG file. It writes nothing outside its
// folder, and replaces no file but those that a FolderWriter wrote.
type FolderWriter struct {
	dir     string
	made    bool // the folder is new
	root    *os.Root
	pending string   // the hidden folder within root where the images wait, by number
	sources []string // the path of each row, or ""
}

// NewFolderWriter starts to write into dir, which it creates if its parent exists.
// Defer Discard, and call Commit when all is written.
func NewFolderWriter(dir string) (*FolderWriter, error) {
	err := os.Mkdir(dir, 0o777)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	w := &FolderWriter{dir: dir, made: err == nil}
	if w.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	pending, err := os.MkdirTemp(dir, ".evoae-")
	if err != nil {
		return nil, errors.Join(err, w.root.Close())
	}
	w.pending = filepath.Base(pending)
	return w, nil
}

// Write adds the rows of the first of the tables that holds images; nil ones are skipped.
// A file is named after its row's column "path", with the extension .png, or else by its number.
func (w *FolderWriter) Write(parts ...*feature.Table) error {
	parts = slices.DeleteFunc(slices.Clone(parts), func(t *feature.Table) bool { return t == nil })
	at := slices.IndexFunc(parts, func(t *feature.Table) bool { return t.Image() != nil })
	if at < 0 {
		return errors.New("only images can be written to a folder, and these rows are not images; write .csv, .npy or .parquet")
	}
	g, first := opaque.Open(parts[at]), len(w.sources)
	for row := range g.Len() {
		source, err := pathOf(parts, row)
		if err != nil {
			return err
		}
		w.sources = append(w.sources, source)
	}
	return format.InParallel(0, g.Len(), func(row int) error {
		content, err := images.Encode(g, row)
		if err != nil {
			return err
		}
		return w.root.WriteFile(w.pendingFile(first+row), content, 0o666)
	})
}

// WriteImage adds an image of any size, which is named after source as a row is after its path.
func (w *FolderWriter) WriteImage(source string, im image.Image) error {
	source, err := within(source)
	if err != nil {
		return err
	}
	content, err := images.EncodeImage(im)
	if err != nil {
		return err
	}
	w.sources = append(w.sources, source)
	return w.root.WriteFile(w.pendingFile(len(w.sources)-1), content, 0o666)
}

func pathOf(parts []*feature.Table, row int) (source string, _ error) {
	for _, part := range parts {
		g := opaque.Open(part)
		if row >= g.Len() {
			return "", errors.New("cannot write tables of different lengths side by side")
		}
		if g.SidePaths != nil {
			source = g.SidePaths[g.StoredRow(row)]
		} else if g.Picture == nil && slices.Contains(g.Header, "path") {
			source = g.Text(row, slices.Index(g.Header, "path"))
		}
	}
	return within(source)
}

// within cleans a path, and refuses one that leaves its folder.
func within(source string) (string, error) {
	if source == "" {
		return "", nil
	}
	if !filepath.IsLocal(source) || path.Clean(source) == "." {
		return "", fmt.Errorf("the path %s would lead out of the output folder", cells.Quote(source))
	}
	return path.Clean(filepath.ToSlash(source)), nil
}

func (w *FolderWriter) pendingFile(row int) string { return fmt.Sprint(w.pending, "/", row) }

// Commit puts the files in place, unless one would replace another's file.
func (w *FolderWriter) Commit() error {
	names := fileNames(w.sources)
	for _, name := range names {
		if err := w.checkFree(name); err != nil {
			return err
		}
	}
	for row, name := range names {
		if err := w.root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return fmt.Errorf("%s: %w", w.dir, err)
		}
		if err := w.root.Rename(w.pendingFile(row), name); err != nil {
			return fmt.Errorf("%s: %w", w.dir, err)
		}
	}
	w.made = false
	w.Discard()
	return nil
}

func (w *FolderWriter) checkFree(name string) error {
	info, err := w.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", w.dir, err)
	case info.Mode().IsRegular():
		if content, err := w.root.ReadFile(name); err != nil || images.IsOwn(content) {
			return err
		}
	}
	return fmt.Errorf("%s already has %s, which evoae did not write; choose another folder", w.dir, cells.Quote(name))
}

// fileNames gives each source a name of its own, also where letter case does not count.
func fileNames(sources []string) []string {
	names, taken, repeats := make([]string, len(sources)), map[string]bool{}, map[string]int{}
	take := func(row int, name string) {
		if key := strings.ToLower(name); names[row] == "" && !taken[key] {
			names[row], taken[key] = name, true
		}
	}
	for row, source := range sources { // these keep their names, whatever comes before them
		if strings.EqualFold(path.Ext(source), ".png") {
			take(row, source)
		}
	}
	for row, source := range sources {
		if source == "" {
			source = fmt.Sprintf("%06d", row+1)
		}
		stem := source
		if images.IsNamed(source) {
			stem = strings.TrimSuffix(source, path.Ext(source))
		}
		if take(row, stem+".png"); !strings.EqualFold(path.Ext(source), ".png") {
			take(row, source+".png")
		}
		for names[row] == "" {
			repeats[stem]++
			take(row, fmt.Sprintf("%s-%d.png", stem, repeats[stem]+1))
		}
	}
	return names
}

// Discard drops the files that wait. It does nothing after Commit.
func (w *FolderWriter) Discard() {
	_ = w.root.RemoveAll(w.pending)
	_ = w.root.Close()
	if w.made {
		_ = os.Remove(w.dir) // only if it is empty
	}
}
