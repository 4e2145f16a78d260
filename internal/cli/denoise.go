package cli

import (
	"image"
	"image/png"
	"iter"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/dataset"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
	"github.com/evoae/evoae/internal/results"
)

// denoise is reconstruct for a model that takes images of any size.
func (s *stream) denoise(cmd *cobra.Command, model *evoae.Model) error {
	trained := model.Schema().Image
	if files := dataset.ImageFiles(s.paths...); files != nil && s.options.ImageSize == "" {
		switch {
		case isFolder(s.output):
			return s.denoiseFolder(cmd, model, files)
		case len(files) == 1 && strings.EqualFold(filepath.Ext(s.output), ".png"):
			return s.denoiseFile(cmd, model, files)
		}
		// A table has one size, which the first file sets.
		first, err := files[0].Read()
		if err != nil {
			return err
		}
		schema := *model.Schema()
		schema.Image, schema.ResizeImages = &feature.Image{Height: first.Bounds().Dy(), Width: first.Bounds().Dx(), Channels: trained.Channels, Max: trained.Max}, false
		s.options.Schema = &schema
	}
	withIDs := s.withIDs(model, results.Single(model.Reconstruct))
	return s.run(cmd, func(chunk *feature.Table) ([]*feature.Table, error) {
		if given := chunk.Image(); given == nil || given.Height == trained.Height && given.Width == trained.Width {
			return withIDs(chunk)
		}
		clean, err := model.Reconstruct(chunk)
		return []*feature.Table{pathsOf(chunk), clean}, err
	})
}

// pathsOf returns the column path of rows that were image files, or nil.
func pathsOf(chunk *feature.Table) *feature.Table {
	g := opaque.Open(chunk)
	if g.SidePaths == nil {
		return nil
	}
	paths := make([]string, g.Len())
	for row := range paths {
		paths[row] = g.SidePaths[g.StoredRow(row)]
	}
	ids := feature.FromText("path", paths)
	opaque.Open(ids).AreIDs = true
	return ids
}

// denoised yields each file without its noise, a step ahead of its consumer.
func denoised(cmd *cobra.Command, model *evoae.Model, files []dataset.ImageFile) iter.Seq2[image.Image, error] {
	return ahead(cmd.Context(), func(yield func(image.Image, error) bool) {
		for _, file := range files {
			im, err := file.Read()
			if err == nil {
				im, err = model.Denoise(im)
			}
			if !yield(im, err) {
				return
			}
		}
	})
}

func (s *stream) denoiseFolder(cmd *cobra.Command, model *evoae.Model, files []dataset.ImageFile) error {
	writer, err := dataset.NewFolderWriter(s.output)
	if err != nil {
		return err
	}
	defer writer.Discard()
	defer s.showProgress(cmd).Stop()
	done := 0
	for im, err := range denoised(cmd, model, files) {
		if err == nil {
			err = writer.WriteImage(files[done].Name, im)
		}
		if err != nil {
			return err
		}
		if done++; s.progress.Due() {
			s.progress.Update(float64(done)/float64(len(files)), cells.Counted(done, "image"))
		}
	}
	return writer.Commit()
}

func (s *stream) denoiseFile(cmd *cobra.Command, model *evoae.Model, files []dataset.ImageFile) error {
	file, err := atomicfile.Create(s.output)
	if err != nil {
		return err
	}
	defer file.Discard()
	for im, err := range denoised(cmd, model, files) {
		if err == nil {
			err = png.Encode(file, im)
		}
		if err != nil {
			return err
		}
	}
	return file.Commit()
}
