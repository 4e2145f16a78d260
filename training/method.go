package training

import "github.com/evoae/evoae/optimize"

// Method describes a training method.
type Method struct {
	// Name is the value of Config.Method.
	Name string
	// Summary is one line about the method.
	Summary string
	// Caveat, if not empty, is a sentence that a fair comparison with the method must add.
	Caveat string
	// Gradient says that the method needs a loss and activations with gradients.
	Gradient bool
	// Settings lists the keys of Config.Set that the method takes.
	Settings []optimize.Setting
	// Refuses names the general settings that do not apply to the method.
	Refuses []string
}
