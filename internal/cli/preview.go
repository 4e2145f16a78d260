package cli

import (
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"slices"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cli/terminal"
	"github.com/evoae/evoae/internal/opaque"
)

var errNotImages = usageError{errors.New("--show draws images, and these rows are not images")}

// showReconstructions draws some images of a table beside what the model makes of them.
func showReconstructions(w io.Writer, model *evoae.Model, table *feature.Table) error {
	const mostImages, bands = 10, 3
	if model.Schema().Image == nil {
		return errNotImages
	}
	table = table.Select(spread(table.Len(), mostImages))
	rebuilt, err := model.Reconstruct(table)
	if err != nil {
		return err
	}
	// The way through the schema finds the pixels among a table's other columns.
	scaled, err := model.Schema().Transform(table)
	if err != nil {
		return err
	}
	originals, err := model.Schema().Inverse(scaled.Values)
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "Each original stands to the left of its reconstruction.")
	if err := terminal.Pairs(w, pictures(originals), pictures(rebuilt), bands); err != nil {
		return err
	}
	_, err = fmt.Fprintln(w)
	return err
}

// spread picks up to n rows so that any first few of them cover the whole table,
// which may be sorted by class.
func spread(rows, n int) []int {
	var picked []int
	for i := 0; len(picked) < min(rows, n); i++ {
		if row := int(math.Mod(float64(i)*math.Phi, 1) * float64(rows)); !slices.Contains(picked, row) {
			picked = append(picked, row)
		}
	}
	return picked
}

func pictures(table *feature.Table) []image.Image {
	images := make([]image.Image, table.Len())
	for row := range images {
		images[row] = opaque.Open(table).RowImage(row)
	}
	return images
}
