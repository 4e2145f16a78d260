package dataset

import (
	"bytes"
	"image"
	"image/jpeg"
	"strconv"
	"testing"

	"github.com/evoae/evoae/internal/must"
)

// turnedPhoto is a JPEG of six grey blocks, stored as 0 1 2 above 3 4 5, with an EXIF orientation.
func turnedPhoto(turn byte) []byte {
	im := image.NewGray(image.Rect(0, 0, 24, 16))
	for i := range im.Pix {
		im.Pix[i] = uint8(50 * (i%24/8 + 3*(i/24/8)))
	}
	var file bytes.Buffer
	must.Have(0, jpeg.Encode(&file, im, &jpeg.Options{Quality: 100}))
	exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(turn) + "\x00\x00\x00\x00\x00\x00"
	return []byte(file.String()[:2] + exif + file.String()[2:])
}

// The expected blocks are those of Pillow's ImageOps.exif_transpose.
func TestPhotosAreSetUpright(t *testing.T) {
	for turn, want := range []string{"012345", "012345", "210543", "543210", "345012", "031425", "304152", "524130", "251403", "012345"} {
		across := 3
		if turn >= 5 && turn <= 8 {
			across = 2
		}
		for side, size := range map[int]string{8: "", 4: strconv.Itoa(4*across) + "x" + strconv.Itoa(24/across)} {
			table := must.Have(readText(string(turnedPhoto(byte(turn))), Options{ImageSize: size}))
			var got []byte
			for block := range 6 {
				x, y := block%across*side+side/2, block/across*side+side/2
				got = append(got, '0'+byte((table.Number(0, y*across*side+x)+25)/50))
			}
			if string(got) != want || table.Image().Width != across*side {
				t.Errorf("orientation %d at size %q shows %s, %d wide; want %s", turn, size, got, table.Image().Width, want)
			}
		}
	}
}
