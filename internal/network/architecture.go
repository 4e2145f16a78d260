package network

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Architecture describes a network, as a model file stores it. It is either a
// mirrored stack of dense layers, given by Hidden, or lists its own Encoder and Decoder.
type Architecture struct {
	Inputs int `json:"inputs"`
	// Image, if not nil, is the shape of an input row.
	Image *Shape `json:"image,omitempty"`

	// Hidden lists the encoder's widths; the last is the code. The decoder mirrors it.
	Hidden []int `json:"hidden,omitempty"`
	// Activation is that of every mirrored layer but the code and the output.
	Activation       Activation `json:"activation"`
	CodeActivation   Activation `json:"code_activation"`
	OutputActivation Activation `json:"output_activation"`
	// Tied makes each decoder layer use the transpose of its encoder layer's weights.
	Tied bool `json:"tied,omitempty"`
	// Bypass adds linear paths from the input to the code and from the code to
	// the output, which join before those layers' activations.
	Bypass bool `json:"bypass,omitempty"`

	// Encoder ends with the code, and Decoder, which may be empty, with the output.
	Encoder []Spec `json:"encoder,omitempty"`
	Decoder []Spec `json:"decoder,omitempty"`

	// Classes, if above zero, adds a softmax classifier. It reads the last layer
	// of Head, or the code if there is none.
	Classes int    `json:"classes,omitempty"`
	Head    []Spec `json:"head,omitempty"`
}

// A Spec describes one layer. Layers are named encoder.0, ..., decoder.0, ...,
// head.0, ... and classifier.
type Spec struct {
	Operation Operation `json:"-"`
	// From names the layers that it reads, or FromInput or FromCode. The default
	// is the layer before; for the first of a decoder or a head that is the code.
	From       []string   `json:"from,omitempty"`
	Activation Activation `json:"activation"`
}

// What a layer may read, beside the layers before it.
const (
	FromInput = "input"
	FromCode  = "code"
)

// Shape is that of one row's values: pixels row by row, each with its channels
// together. A plain vector is one pixel.
type Shape struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Channels int `json:"channels"`
}

// Size returns the number of values.
func (s Shape) Size() int { return s.Height * s.Width * s.Channels }

func vector(size int) Shape { return Shape{1, 1, size} }

// Limits far above any autoencoder that a CPU can train. They keep sizes from overflowing.
const (
	maxWidth      = 1 << 24
	maxDepth      = 256
	maxParameters = 1<<31 - 1
)

func (s Shape) check() error {
	if min(s.Height, s.Width, s.Channels) < 1 || float64(s.Height)*float64(s.Width)*float64(s.Channels) > maxWidth {
		return fmt.Errorf("a layer needs 1 to %d units, not %d", maxWidth, s.Size())
	}
	return nil
}

func (a Architecture) check() error {
	switch depth := len(a.Hidden) + len(a.Encoder); {
	case depth == 0 || max(depth, len(a.Decoder), len(a.Head)) > maxDepth:
		return fmt.Errorf("an encoder needs 1 to %d layers, not %d", maxDepth, depth)
	case len(a.Hidden) > 0 && len(a.Encoder)+len(a.Decoder) > 0:
		return errors.New("it has both mirrored widths and a list of layers")
	case a.Classes < 0 || a.Classes > maxWidth || a.Classes == 0 && len(a.Head) > 0:
		return errors.New("the number of classes is out of range")
	case a.input().Size() != a.Inputs:
		return errors.New("its image does not have as many values as its input")
	}
	return a.input().check()
}

func (a Architecture) input() Shape {
	if a.Image != nil {
		return *a.Image
	}
	return vector(a.Inputs)
}

// halves lists the layers of the encoder and of the decoder.
func (a Architecture) halves() (encoder, decoder []Spec) {
	depth := len(a.Hidden)
	if depth == 0 {
		return a.Encoder, a.Decoder
	}
	widths := slices.Concat([]int{a.Inputs}, a.Hidden)
	for i := range depth {
		mirror := Dense{Units: widths[depth-1-i]}
		if a.Tied {
			mirror.TiedTo = fmt.Sprint("encoder.", depth-1-i)
		}
		encoder = append(encoder, Spec{Operation: Dense{Units: widths[i+1]}, Activation: a.Activation})
		decoder = append(decoder, Spec{Operation: mirror, Activation: a.Activation})
	}
	code, output := &encoder[depth-1], &decoder[depth-1]
	code.Activation, output.Activation = a.CodeActivation, a.OutputActivation
	if a.Bypass {
		code.From, output.From = []string{FromInput, FromInput}, []string{FromCode, FromCode}
		if depth > 1 {
			code.From[0], output.From[0] = fmt.Sprint("encoder.", depth-2), fmt.Sprint("decoder.", depth-2)
		}
	}
	return encoder, decoder
}

// operations holds the types that a Spec's Operation may have, by their names in a file.
var operations = map[string]reflect.Type{}

// register lets model files hold an operation. Its own file calls it.
func register(op Operation) { operations[OperationName(op)] = reflect.TypeOf(op) }

// OperationName is the operation's type in lower case, such as "dense".
func OperationName(op Operation) string { return strings.ToLower(reflect.TypeOf(op).Name()) }

type storedSpec struct {
	Op       string          `json:"op"`
	Settings json.RawMessage `json:"settings"`
	plainSpec
}

type plainSpec Spec

// MarshalJSON writes the operation's name beside its settings.
func (s Spec) MarshalJSON() ([]byte, error) {
	settings, err := json.Marshal(s.Operation)
	if err != nil {
		return nil, err
	}
	return json.Marshal(storedSpec{OperationName(s.Operation), settings, plainSpec(s)})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Spec) UnmarshalJSON(text []byte) error {
	var stored storedSpec
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	if operations[stored.Op] == nil {
		return fmt.Errorf("the operation %q is unknown", stored.Op)
	}
	op := reflect.New(operations[stored.Op])
	err := json.Unmarshal(stored.Settings, op.Interface())
	*s = Spec(stored.plainSpec)
	s.Operation = op.Elem().Interface().(Operation)
	return err
}
