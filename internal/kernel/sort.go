package kernel

import "slices"

// Sort puts values, none of which is NaN, in rising order. Many take a radix
// sort, which has no branch on them and so is several times quicker.
func Sort(values []float32) {
	const fewest = 128
	if len(values) < fewest {
		slices.Sort(values)
		return
	}
	var places [4][256]int
	room := make([]uint32, 2*len(values))
	from, to := room[:len(values)], room[len(values):]
	for i, v := range values {
		key := uint32(Rank(v, 0) >> 32)
		from[i] = key
		for digit := range places {
			places[digit][key>>(8*digit)&0xff]++
		}
	}
	for digit := range places {
		next, first := &places[digit], 0
		for i, count := range next {
			next[i], first = first, first+count
		}
		for _, key := range from {
			at := &next[key>>(8*digit&31)&0xff]
			to[*at] = key
			*at++
		}
		from, to = to, from
	}
	for i, key := range from {
		values[i] = (Ranked(key) << 32).Value()
	}
}
