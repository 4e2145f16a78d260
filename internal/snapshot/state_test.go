package snapshot_test

import (
	"bytes"
	"fmt"

	"github.com/evoae/evoae/internal/snapshot"
)

func ExampleState_Match() {
	step := int64(7)
	saved := snapshot.State{}.With("step", &step).Nest("layer", snapshot.State{}.With("weights", []float32{1, 2}))
	var file bytes.Buffer
	_ = snapshot.Write(&file, saved.Values()...)

	weights := make([]float32, 2)
	values, _ := snapshot.State{}.With("new", []float64{0}).With("layer.weights", weights).Match(saved.Entries())
	fmt.Println(snapshot.Read(&file, values...), weights)
	_, err := snapshot.State{}.With("layer.weights", make([]float32, 3)).Match(saved.Entries())
	fmt.Println(err)
	// Output:
	// <nil> [1 2]
	// layer.weights was float32[2] and is now float32[3]
}
