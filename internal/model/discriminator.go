package model

import (
	"errors"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/network"
)

func init() { partKinds.register(&Discriminator{}) }

// A Discriminator is a network that has learnt to tell images from altered copies of
// them. From the units u it gives the log odds of such a change, for each pixel
// or for the whole image. Its value is the highest of them.
type Discriminator struct {
	Architecture network.Architecture `json:"architecture"`
	Parameters   []float32            `json:"-"`
}

// Kind implements [Part].
func (*Discriminator) Kind() string { return "discriminator" }

// Network returns its layout. The model must have been checked.
func (d *Discriminator) Network() *network.Network {
	net, _ := network.New(d.Architecture)
	return net
}

func (d *Discriminator) vectors(_, _ int) []vector {
	size := 0
	if net := d.Network(); net != nil {
		size = net.Size
	}
	return []vector{{"parameters", &d.Parameters, []int{size}}}
}

func (d *Discriminator) check(int) error {
	_, err := network.New(d.Architecture)
	return err
}

func (d *Discriminator) checkImage(image *feature.Image, _ Parts) error {
	net := d.Network()
	if outputs := net.Output().Width(); net.Inputs != image.Size() || outputs != 1 && outputs != image.Height*image.Width {
		return errors.New("its discriminator must take the model's images, and give one value for each image or pixel")
	}
	return nil
}
