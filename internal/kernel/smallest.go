package kernel

import "math"

// A Ranked is a value and an index, packed so that it compares as the value does, and of equals as the index.
type Ranked uint64

// Rank packs a value with an index below 2³².
func Rank(value float32, index int) Ranked {
	bits := math.Float32bits(value)
	return Ranked(bits^(uint32(int32(bits)>>31)|1<<31))<<32 | Ranked(uint32(index)) //nolint:gosec // the sign is spread on purpose
}

// Value returns the value that was packed.
func (r Ranked) Value() float32 {
	bits := uint32(r >> 32)
	return math.Float32frombits(bits ^ (uint32(int32(^bits)>>31) | 1<<31)) //nolint:gosec // as in Rank
}

// Index returns the index that was packed.
func (r Ranked) Index() int { return int(uint32(r)) } //nolint:gosec // the low half

// Smallest moves the k smallest of a list to its start, with the largest of them last, and returns
// them. The list must have k or more, which all differ. It is Hoare's selection without a branch on the values.
func Smallest(list []Ranked, k int) []Ranked {
	rest, wanted := list, k-1
	for state := uint64(0); len(rest) > 1; {
		// The pivot is the median of three from places that no order of the data follows.
		state = state*6364136223846793005 + 1442695040888963407
		last := len(rest) - 1
		i := int((state >> 32) * uint64(len(rest)) >> 32) //nolint:gosec // below the length
		a, b, c := rest[0], rest[i], rest[last]
		pivot := max(min(a, b), min(max(a, b), c))
		if pivot == a {
			i = 0
		}
		if pivot == c {
			i = last
		}
		rest[i] = c
		below := 0
		for j, v := range rest[:last] {
			rest[j], rest[below] = rest[below], v
			below += OneIf(v < pivot)
		}
		rest[last], rest[below] = rest[below], pivot
		switch {
		case wanted < below:
			rest = rest[:below]
		case wanted > below:
			rest, wanted = rest[below+1:], wanted-below-1
		default:
			return list[:k]
		}
	}
	return list[:k]
}

// OneIf is 1 for true and 0 for false. It compiles without a branch, for conditions that cannot be predicted.
func OneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
