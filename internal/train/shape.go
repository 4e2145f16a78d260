package train

import (
	"cmp"

	"github.com/evoae/evoae/internal/network"
)

// A shape is a method's idea of a network, for what the user leaves open.
type shape struct {
	// hidden gives the encoder's widths. code is 0 if the user has not set it.
	hidden          func(inputs, code int) []int
	activation      string
	loss            string
	tied, layerwise bool
}

// resolveNetwork fills in the settings that describe the network and its loss,
// and sets j.net.
func (j *job) resolveNetwork(defaults shape) (err error) {
	var a network.Architecture
	if j.from != nil {
		if a, err = j.inheritArchitecture(); err != nil {
			return err
		}
		// Greedy layers would undo a network that was trained as a whole.
		defaults.layerwise = defaults.layerwise && j.fromSetting("layerwise") == "true"
	} else {
		a = j.newArchitecture(defaults)
	}
	c := &j.cfg
	c.Hidden, c.Code, c.Tied = a.Hidden, a.Code(), new(a.Tied)
	if c.Layerwise == nil {
		c.Layerwise = new(defaults.layerwise)
	}
	if c.LossFunc == nil {
		c.Loss = cmp.Or(c.Loss, defaults.loss)
	}
	if j.net, err = network.New(a); err != nil {
		return badSetting("hidden", "%v", err)
	}
	if j.from == nil && a.Code() > a.Inputs && a.CodeActivation != network.Step {
		j.choose("the code has %d values and a row only %d, so the model compresses nothing", a.Code(), a.Inputs)
	}
	switch {
	case c.Loss == "bce" && a.OutputActivation != network.Sigmoid:
		return badSetting("loss", "bce needs scaled values within [0, 1]; use --scale minmax, or another loss")
	case j.stacked() && c.LossFunc != nil:
		return badSetting("layerwise", "a Go function as the loss judges the whole network, so it cannot train one layer at a time")
	case j.stacked() && a.Bypass:
		return badSetting("layerwise", "the earlier model has a linear path around its layers, so they cannot be trained one at a time")
	}
	return nil
}

func (j *job) newArchitecture(defaults shape) network.Architecture {
	c := &j.cfg
	a := network.Architecture{Inputs: j.schema.Width(), Hidden: c.Hidden, Tied: defaults.tied, OutputActivation: j.outputActivation()}
	if len(a.Hidden) == 0 {
		a.Hidden = defaults.hidden(a.Inputs, c.Code)
	}
	if c.Tied != nil {
		a.Tied = *c.Tied
	}
	c.Activation = cmp.Or(c.Activation, defaults.activation)
	_ = a.Activation.UnmarshalText([]byte(c.Activation)) // check has seen the name
	a.CodeActivation = a.Activation
	if a.Activation == network.Step { // Only the code has to be binary.
		a.Activation = network.Sigmoid
	}
	return a
}

// outputActivation is one that can reach every scaled training value.
func (j *job) outputActivation() network.Activation {
	if j.schema.Unit {
		return network.Sigmoid
	}
	return network.Linear
}

// stacked reports whether j.net is trained one layer at a time.
func (j *job) stacked() bool {
	return j.cfg.Layerwise != nil && *j.cfg.Layerwise && len(j.net.Hidden) > 1
}

// oneLayer is an encoder that halves its inputs, unless the code is set.
func oneLayer(inputs, code int) []int { return []int{cmp.Or(code, max(inputs/2, 1))} }
