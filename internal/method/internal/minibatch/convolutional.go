package minibatch

import (
	"math"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/method/internal/convnet"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/rows"
)

type convolutional struct{}

func (convolutional) batch(r *method.Request, _ *network.Network) int {
	return ImageBatch(r.Schema.Image)
}

func (convolutional) rateShare(*network.Network) float64 { return 0.6 }

// One epoch may do, since it learns from every place in an image.
func (convolutional) budget(r *method.Request) (work float64, fewestEpochs int) {
	return ImageWork(r), 1
}

func (convolutional) moved(r *method.Request) rows.Cropped { return Moved(r) }

func (convolutional) start(net *network.Network, params []float32, _ rows.Source) {
	convnet.Start(net, params)
}

// A deep stack of residual blocks can saturate its outputs in a few steps, and never recovers.
func (convolutional) needsRollback() bool { return true }

// ImageWork is the default budget of a convolutional network, in multiply-adds.
// It learns from every place in an image, and from moved images, so it gains
// from more passes than a dense one.
func ImageWork(r *method.Request) float64 {
	// The most takes two cores with bfloat16 about a minute, and serves from manyValues on.
	const least, most, manyValues = 2e11, 1.5e13, 3e7
	return max(least, most*math.Pow(min(float64(r.Table.Len())*float64(r.Schema.Width())/manyValues, 1), 0.75))
}

// stepPixels fill a convolution's products.
const stepPixels = 16 << 10

// ImageBatch is the number of images in a step.
func ImageBatch(image *feature.Image) int {
	return 2 * max(1, int(math.Round(stepPixels/2/float64(image.Height*image.Width))))
}

// imageStyle returns a network as large as the work can train well.
func imageStyle(r *method.Request) convnet.Style {
	const width, littleWork = 64, 1e12
	if ImageWork(r) < littleWork {
		return convnet.Style{Width: width, Blocks: 1}
	}
	return convnet.Style{Width: width, Blocks: 2}
}

// Moved returns images that are moved at random, and flipped if they are like photos. Its Source is for the caller to set.
func Moved(r *method.Request) rows.Cropped {
	image := r.Schema.Image
	if convnet.LikePhotos(r) {
		return rows.Cropped{Image: image, Height: image.Height, Width: image.Width, Reach: 2, Flip: true}
	}
	return rows.Cropped{Image: image, Height: image.Height, Width: image.Width, Reach: 1}
}

// Crops returns windows of images with sides of up to side, and how many images
// give enough of them for a step. Its Source is for the caller to set.
func Crops(image *feature.Image, side int) (crops rows.Cropped, batch int) {
	const fewestImages = 4
	crops = rows.Cropped{Image: image, Height: min(image.Height, side), Width: min(image.Width, side), Flip: true}
	count := stepPixels / (side * side)
	// Scaling a large image for one crop would take longer than learning from it.
	crops.Each = min(image.Height*image.Width/(crops.Height*crops.Width), count/fewestImages)
	return crops, count / crops.Each
}
