package evoae

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
)

// heatMap returns a row's heat as grey pixels, on one scale for all rows.
func heatMap(batch *anomaly.Batch, row int) []uint8 {
	// So much heat is drawn half way to white.
	const white, halfWay = 255, 8
	heat := batch.HeatMap(row)
	pixels := make([]uint8, len(heat))
	for i, h := range heat {
		pixels[i] = uint8(white*(h/(h+halfWay)) + 0.5)
	}
	return pixels
}

// imageReason says which check has flagged an image, and where its heat map peaks.
func imageReason(im *feature.Image, batch *anomaly.Batch, row int) Reason {
	finding, local := batch.Finding(row)
	reason := Reason{Finding: finding, Excess: float64(batch.Scores[row])}
	if local {
		heat := batch.HeatMap(row)
		reason.Pixel = placeInImage(&feature.Image{Width: im.Width, Channels: 1}, slices.Index(heat, slices.Max(heat)))
	}
	return reason
}
