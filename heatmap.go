package evoae

import (
	"errors"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly"
	"github.com/evoae/evoae/internal/model"
)

// HeatMaps returns a grey image for each image of the table, which shows where
// it is unusual: 0 where it is as usual, and nearer to 255 the more a place stands
// out. All maps of a model have one scale.
func (m *Model) HeatMaps(t *feature.Table) (*feature.Table, error) {
	// So much heat is drawn half way to white.
	const white, halfWay = 255, 8
	if _, err := m.newScoring(ScoreOptions{}); err != nil {
		return nil, err
	}
	if err := m.checkTable(t); err != nil {
		return nil, err
	}
	im := m.Schema().Image
	if im == nil {
		return nil, errors.New("heat maps are for images, and the model's rows are not")
	}
	shape := feature.Image{Height: im.Height, Width: im.Width, Channels: 1, Max: white}
	maps := make([]float32, t.Len()*shape.Size())
	err := m.runner().EachBlock(t, func(b *model.Block, first int) {
		batch := m.scorer.Score(&b.Matrix)
		defer batch.Release()
		for row := range b.Rows {
			for i, heat := range batch.HeatMap(row) {
				maps[(first+row)*shape.Size()+i] = white * (heat / (heat + halfWay))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return feature.FromImages(maps, shape)
}

// patchReason says which check has flagged an image, and where its heat map peaks.
func patchReason(m *model.Model, batch *anomaly.Batch, row int) Reason {
	finding, local := batch.Finding(row)
	reason := Reason{Finding: finding, Excess: float64(batch.Scores[row])}
	if local {
		heat := batch.HeatMap(row)
		reason.Pixel = placeInImage(&feature.Image{Width: m.Schema.Image.Width, Channels: 1}, slices.Index(heat, slices.Max(heat)))
	}
	return reason
}
