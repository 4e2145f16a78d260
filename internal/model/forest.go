package model

import "errors"

func init() { partKinds.register(&Forest{}) }

// ForestFloor is added to a forest's mean before its logarithm is taken.
const ForestFloor = 0.02

// Forest finds rows like the known anomalies, by decision trees on the units u. Tree t
// starts at node t. A node whose Children entry c is above zero leads on to node c if
// u[Features] < Values, and else to c+1. Any other node is a leaf. The part's
// value is log(ForestFloor + the mean of the Values of the leaves reached).
type Forest struct {
	Trees int `json:"trees"`
	Nodes int `json:"nodes"`
	// Features and Children hold whole numbers.
	Features, Children, Values []float32 `json:"-"`
}

// Kind implements [Part].
func (*Forest) Kind() string { return "forest" }

func (f *Forest) vectors(_, _ int) []vector {
	nodes := []int{f.Nodes}
	return []vector{{"features", &f.Features, nodes}, {"children", &f.Children, nodes}, {"values", &f.Values, nodes}}
}

func (f *Forest) check(width int) error {
	if f.Trees < 1 || f.Trees > f.Nodes {
		return errors.New("its forest has no trees, or too few nodes")
	}
	for node, child := range f.Children {
		// A child follows its parent, so that every walk ends.
		inner := child >= float32(node+1) && child+1 < float32(f.Nodes)
		if f.Features[node] < 0 || f.Features[node] >= float32(width) || !inner && (child != 0 || f.Values[node] < 0) {
			return errors.New("its forest has a node that leads nowhere")
		}
	}
	return nil
}
