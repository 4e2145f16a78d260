package rows

import (
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/model"

	"github.com/evoae/evoae/internal/random"
)

// Copies gives each row the index of the first row that is equal to it. Nil says that all rows differ.
type Copies []int32

// Shuffled lists so many rows in a random order.
func Shuffled(rows int, key random.Key) []int {
	order, stream := make([]int, rows), key.Stream()
	stream.Permute(order)
	return order
}

// Partition cuts an order of all rows into consecutive parts of the given sizes,
// and one more for the rest. Copies of a row join it, in the first part that has
// room for them all. So a part but the last may be smaller than asked for.
func Partition(order []int, copies Copies, sizes ...int) [][]int {
	parts := make([][]int, len(sizes)+1)
	if copies == nil {
		for i, size := range sizes {
			parts[i], order = slices.Clip(order[:size]), order[size:]
		}
		parts[len(sizes)] = order
		return parts
	}
	counts, places := make([]int, len(copies)), make([]int32, len(copies))
	for _, first := range copies {
		counts[first]++
	}
	// Only a group's first row speaks for it, so that a large one is no likelier to come early.
	room := slices.Clone(sizes)
	for _, row := range order {
		place := slices.IndexFunc(room, func(left int) bool { return left >= counts[row] })
		if place < 0 {
			place = len(sizes)
		} else {
			room[place] -= counts[row]
		}
		places[row] = int32(place)
	}
	for _, row := range order {
		place := places[copies[row]]
		parts[place] = append(parts[place], row)
	}
	return parts
}

// A Fold is one way to divide rows into those that are trained on and those that are not.
type Fold struct{ Trained, HeldOut []int }

// Folds holds out each of several nearly equal parts of an order in turn. A row
// with too many copies for any part is always trained on, so a fold may hold out none.
func Folds(order []int, copies Copies, count int) []Fold {
	sizes, folds := make([]int, count), make([]Fold, count)
	for i := range sizes {
		lo, hi := evenPart(len(order), i, count)
		sizes[i] = hi - lo
	}
	parts := Partition(order, copies, sizes...)
	for i := range folds {
		folds[i] = Fold{slices.Concat(slices.Delete(slices.Clone(parts), i, i+1)...), parts[i]}
	}
	return folds
}

// AllBut lists so many rows, less the taken ones.
func AllBut(rows int, taken []int) []int {
	isTaken := make([]bool, rows)
	for _, row := range taken {
		isTaken[row] = true
	}
	return slices.DeleteFunc(Range(0, rows), func(row int) bool { return isTaken[row] })
}

// Thinned returns at most limit of the listed rows, from all over the list.
func Thinned(rows []int, limit int) []int {
	return model.Sample{Matrix: new(feature.Matrix), Rows: rows}.Thinned(limit).Rows
}

// ByHavingLabel divides the listed rows into those with a label and those without.
func ByHavingLabel(labels []int32, rows []int) (labelled, unlabelled []int) {
	for _, row := range rows {
		if labels != nil && labels[row] >= 0 {
			labelled = append(labelled, row)
		} else {
			unlabelled = append(unlabelled, row)
		}
	}
	return labelled, unlabelled
}
