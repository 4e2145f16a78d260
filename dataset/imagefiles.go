package dataset

import (
	"image"
	"os"
	"path/filepath"

	"github.com/evoae/evoae/dataset/internal/images"
)

// An ImageFile is a PNG or JPEG file that is read by itself, at its own size.
type ImageFile struct {
	// Path leads to the file, and Name is the part of it within the folder that was asked for, with slashes.
	Path, Name string
}

// ImageFiles lists the images at the paths, which are files or folders. It
// returns nil unless each path is an image or holds some.
func ImageFiles(paths ...string) (files []ImageFile) {
	for _, path := range paths {
		before := len(files)
		if info, err := os.Stat(path); err == nil && !info.IsDir() && images.IsNamed(path) {
			files = append(files, ImageFile{path, filepath.Base(path)})
		} else if f, err := listFolder(path); err == nil {
			for _, name := range f.images {
				files = append(files, ImageFile{filepath.Join(path, filepath.FromSlash(name)), name})
			}
		}
		if len(files) == before {
			return nil
		}
	}
	return files
}

// Read returns the image, upright.
func (f ImageFile) Read() (image.Image, error) { return images.ReadFile(f.Path) }
