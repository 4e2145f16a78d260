package convnet

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/rows"
)

// The values of the setting network.
const (
	Dense = "dense"
	Conv  = "conv"
)

// DenseOnly lists the settings that describe a dense network.
var DenseOnly = []string{"hidden", "tied", "layerwise"}

// Allowed reports whether the rows are images of some size, and the run does not insist on dense networks.
func Allowed(r *method.Request) bool {
	const smallestSide = 16
	kind, image := r.Config.Network, r.Schema.Image
	// A checkpoint of format version 1 holds a dense network.
	return image != nil && kind != Dense && r.Origin != 1 && (kind == Conv || min(image.Height, image.Width) >= smallestSide)
}

// Possible is [Allowed] if no setting describes a dense autoencoder.
func Possible(r *method.Request) bool {
	return Allowed(r) && r.Config.Sparsity == 0 && configure.FirstSet(r.Config, DenseOnly) == ""
}

// ShortCode is the size below which a code is too short to be a small image.
const ShortCode = 64

// Suits reports whether a convolutional autoencoder is better than a dense one
// for the same arithmetic. code is 0 if its size is open.
//
// Sharing weights among places pays where all places look alike, or where the
// images are too few to learn each place by itself. A short code has no room
// for places, and tells of the whole image; but for large images a dense network has too many weights.
func Suits(r *method.Request, code int) bool {
	const manyValues, largeImage = 1024, 1 << 14
	if width := r.Schema.Width(); Possible(r) && (code == 0 || code >= ShortCode || width > largeImage) {
		return r.Config.Network == Conv || width > max(manyValues, r.Table.Len()) || LikePhotos(r)
	}
	return r.Config.Network == Conv
}

// LikePhotos reports whether the images vary about as much everywhere, unlike
// centred objects on a plain ground, and whether neighbouring pixels are alike.
func LikePhotos(r *method.Request) bool {
	const sampledValues, fewestImages, quietShare, leastVariance, mostChange = 1 << 20, 16, 0.05, 0.25, 1.6
	width, channels := r.Schema.Width(), r.Schema.Image.Channels
	sample, err := r.Schema.Transform(r.Table.Select(rows.Thinned(rows.Range(0, r.Table.Len()), max(fewestImages, sampledValues/width))))
	if err != nil || sample.Rows < 2 { // Scaling the rows will report the error.
		return false
	}
	variances, column, change := make([]float64, width), make([]float64, sample.Rows), 0.0
	for j := range variances {
		for i := range column {
			column[i] = float64(sample.Values[i*width+j])
			step := column[i] - float64(sample.Values[i*width+(j+channels)%width])
			change += step * step / float64(len(sample.Values))
		}
		variances[j] = stat.Variance(column, nil)
	}
	slices.Sort(variances)
	mean := stat.Mean(variances, nil)
	// Unrelated pixels differ by twice their variance.
	return variances[int(quietShare*float64(width))] > leastVariance*mean && change < mostChange*mean
}
