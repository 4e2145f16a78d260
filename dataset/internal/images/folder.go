package images

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
)

// IsNamed reports whether a path is that of an image file.
func IsNamed(path string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(filepath.Ext(path)))
}

// OpenFolder reads the images at paths, which are relative to dir and have slashes.
func OpenFolder(dir string, paths []string, request format.Request) (*format.Source, error) {
	s := &set{request: request, paths: paths, fetch: func(path string) (io.ReadSeekCloser, error) {
		return os.Open(filepath.Join(dir, filepath.FromSlash(path)))
	}}
	s.Table.SideLabels = folderLabels(paths)
	return s.open(dir)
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
