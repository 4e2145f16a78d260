package dataset

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/dataset/internal/images"
	"github.com/evoae/evoae/dataset/internal/parquet"
	"github.com/evoae/evoae/internal/cells"
)

// A folder lists the files within one, by relative paths with slashes.
type folder struct{ images, parts, others []string }

// listFolder walks a folder in lexical order, past hidden files. It follows
// links to folders only at the top, so it cannot go round in circles.
func listFolder(dir string) (f folder, err error) {
	files := os.DirFS(dir)
	var visit fs.WalkDirFunc
	visit = func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case path != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX"):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir():
		case images.IsNamed(path):
			f.images = append(f.images, path)
		case parquet.IsNamed(path) && !unfinishedPart().MatchString(path):
			f.parts = append(f.parts, path)
		default:
			if info, err := fs.Stat(files, path); err == nil && info.IsDir() && !strings.Contains(path, "/") {
				return fs.WalkDir(files, path, visit)
			}
			f.others = append(f.others, path)
		}
		return nil
	}
	err = fs.WalkDir(files, ".", visit)
	return f, err
}

// unfinishedPart matches what the writers of partitioned tables keep for themselves, such as _temporary.
var unfinishedPart = cells.LazyPattern(`(^|/)_[^/=]*(/|$)`)

// data returns the files that reading the folder would read.
func (f folder) data() []string {
	switch {
	case len(f.images) > 0:
		return f.images
	case len(f.parts) > 0:
		return f.parts
	}
	return slices.DeleteFunc(f.others, func(name string) bool { return !isCatalogFile(name) })
}

// openFolder reads a folder of images, or else one that holds a known data set.
func openFolder(dir string, request format.Request) (source, error) {
	f, err := listFolder(dir)
	if err != nil {
		return source{}, err
	}
	if len(f.images) == 0 {
		for _, e := range Catalog() {
			if p := e.parts["train"]; p != nil && !slices.ContainsFunc(p, func(f remoteFile) bool { return f.find(dir) == "" }) {
				return p.open(dir, request)
			}
		}
		return source{}, fmt.Errorf("the folder %s holds no PNG, JPEG or Parquet files; to read other tables, name the files", dir)
	}
	s, err := images.OpenFolder(dir, f.images, request)
	if others := slices.Concat(f.parts, f.others); err == nil && len(others) > 0 {
		s.Table.Note("passed over what is not PNG or JPEG: %s", cells.QuoteFew(others))
	}
	return source{Source: s}, err
}

// withParts replaces each folder of Parquet files by those files, and says so in
// notes. It sets the request's Root to the folder that holds all of the paths.
func withParts(paths []string, request *format.Request) (files, notes []string, _ error) {
	for _, path := range paths {
		dir, parts := filepath.Dir(path), []string{path}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			f, err := listFolder(path)
			if err != nil {
				return nil, nil, err
			}
			if dir = path; len(f.images) == 0 && len(f.parts) > 0 {
				if slices.ContainsFunc(f.others, isTableLog) {
					return nil, nil, fmt.Errorf("%s is a Delta or Iceberg table, whose files also hold deleted rows; export it as Parquet", path)
				}
				for parts = nil; len(parts) < len(f.parts); {
					parts = append(parts, filepath.Join(path, f.parts[len(parts)]))
				}
				notes = append(notes, fmt.Sprintf("%s: read %s as one table", path, cells.Counted(len(parts), "Parquet file")))
			}
		}
		files, request.Root = append(files, parts...), commonFolder(request.Root, dir)
	}
	return files, notes, nil
}

func isTableLog(path string) bool {
	return strings.Contains(path, "_delta_log/") || strings.HasSuffix(path, ".metadata.json")
}

// commonFolder returns the deepest folder that holds both root, which is absolute or empty, and dir.
func commonFolder(root, dir string) string {
	dir, _ = filepath.Abs(dir) // without a working folder there is no root
	for root != "" && dir != filepath.Dir(dir) {
		if within, err := filepath.Rel(dir, root); err == nil && filepath.IsLocal(within) {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}
