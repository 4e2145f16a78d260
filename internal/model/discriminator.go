package model

import (
	"errors"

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

func (d *Discriminator) check(width int) error {
	net, err := network.New(d.Architecture)
	if err == nil && (net.Image == nil || net.Inputs != width || net.Output().Width() != 1 && net.Output().Width() != width/net.Image.Channels) {
		err = errors.New("its discriminator must take the model's images, and give one value for each image or pixel")
	}
	return err
}
