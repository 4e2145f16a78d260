package dataset

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/internal/cells"
)

// openFolder reads a folder of images, or else one that holds a known data set.
func openFolder(dir string, options Options) (*source, error) {
	paths, others, err := listImages(dir)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		for _, e := range Catalog() {
			if p := e.parts["train"]; p != nil && !slices.ContainsFunc(p, func(f remoteFile) bool { return f.find(dir) == "" }) {
				return p.open(dir, options)
			}
		}
		return nil, fmt.Errorf("the folder %s holds no PNG or JPEG images; to read tables, name the files", dir)
	}
	set := &imageSet{options: options, paths: paths, fetch: func(path string) (io.ReadSeekCloser, error) {
		return os.Open(filepath.Join(dir, filepath.FromSlash(path)))
	}}
	set.layout.SideLabels = folderLabels(paths)
	if len(others) > 0 {
		set.layout.Remarks = []string{fmt.Sprintf("%s: passed over what is not PNG or JPEG: %s", dir, cells.QuoteFew(others))}
	}
	return set.open(dir)
}

// listImages walks a folder in lexical order, past hidden files. It follows
// links to folders only at the top, so it cannot go round in circles.
func listImages(dir string) (images, others []string, err error) {
	folder := os.DirFS(dir)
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
		case slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(filepath.Ext(path))):
			images = append(images, path)
		default:
			if info, err := fs.Stat(folder, path); err == nil && info.IsDir() && !strings.Contains(path, "/") {
				return fs.WalkDir(folder, path, visit)
			}
			others = append(others, path)
		}
		return nil
	}
	err = fs.WalkDir(folder, ".", visit)
	return images, others, err
}

// folderLabels returns each path's first folder, or nil if none has one.
func folderLabels(paths []string) []string {
	var labels []string
	for i, path := range paths {
		if folder, _, ok := strings.Cut(path, "/"); ok {
			if labels == nil {
				labels = make([]string, len(paths))
			}
			labels[i] = folder
		}
	}
	return labels
}
