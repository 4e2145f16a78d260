package cli

import (
	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
)

// A heatMapFolder writes the images of `score --heat-maps`.
type heatMapFolder struct {
	*dataset.FolderWriter
	schema *feature.Schema
}

func newHeatMapFolder(model *evoae.Model, dir string, inputs []string) (*heatMapFolder, error) {
	if model.Schema().Image == nil || model.IsSeries() {
		return nil, usageErrorf("--heat-maps needs a model of images; --explain names the unusual columns of a table")
	}
	if err := checkOutputFolder(dir, inputs...); err != nil {
		return nil, err
	}
	writer, err := dataset.NewFolderWriter(dir)
	return &heatMapFolder{writer, model.Schema()}, err
}

// add writes the heat maps of a chunk's scores, under its rows' paths.
func (f *heatMapFolder) add(chunk *feature.Table, scores []evoae.Score) error {
	ids, err := f.schema.IDs(chunk)
	if err != nil || len(scores) == 0 {
		return err
	}
	shape := feature.Image{Height: f.schema.Image.Height, Width: f.schema.Image.Width, Channels: 1, Max: 255}
	pixels := make([]uint8, 0, len(scores)*shape.Size())
	for _, score := range scores {
		pixels = append(pixels, score.HeatMap...)
	}
	maps, err := feature.FromImages(pixels, shape)
	if err != nil {
		return err
	}
	return f.Write(ids, pathsOf(chunk), maps)
}
