package images

import (
	"image"
	"io"

	"github.com/bep/imagemeta"
)

// An orientation is EXIF's word on how stored pixels are to be shown, from 1 to 8.
// Cameras store a photo as the sensor saw it, however they were held.
type orientation uint16

// readOrientation returns 0, as stored, if a file of the format "jpeg" or "png" does not say.
func readOrientation(file io.ReadSeeker, format string) (o orientation) {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return 0
	}
	// Viewers show an image whose metadata is damaged, so that is no error.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: file, Sources: imagemeta.EXIF,
		ImageFormat:     map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG}[format],
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			if value, ok := tag.Value.(uint16); ok && value <= 8 {
				o = orientation(value)
			}
			return imagemeta.ErrStopWalking
		},
	})
	return o
}

// size turns a stored size into the shown one, and back.
func (o orientation) size(p image.Point) image.Point {
	if o >= 5 {
		return image.Pt(p.Y, p.X)
	}
	return p
}

// stored returns where the pixel shown at p lies in a stored image of the given size.
func (o orientation) stored(p, size image.Point) image.Point {
	p = o.size(p)
	if o == 2 || o == 3 || o == 7 || o == 8 {
		p.X = size.X - 1 - p.X
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		p.Y = size.Y - 1 - p.Y
	}
	return p
}
