package quantise

import (
	"github.com/evoae/evoae/internal/kernel"
	"github.com/evoae/evoae/internal/network"
	"github.com/evoae/evoae/internal/pca"
)

// divide shares values and bytes evenly among count groups, or among more or
// fewer if each would get too many bytes or no value.
func divide(values, bytes, count int) []network.Group {
	count = max(min(count, values), kernel.CeilDiv(bytes, network.MaxGroupBytes))
	groups, spare := make([]network.Group, count), values-count
	for i := range groups {
		lo, hi := i*bytes/count, (i+1)*bytes/count
		groups[i] = network.Group{Values: 1 + hi*spare/bytes - lo*spare/bytes, Bytes: hi - lo}
	}
	return groups
}

// usualGroups keeps a short code whole, which quantises best. A long one is
// cut into groups that are quicker to search.
func usualGroups(values, bytes int) []network.Group {
	const groupBytes = 8
	if bytes <= network.MaxGroupBytes {
		return divide(values, bytes, 1)
	}
	return divide(values, bytes, kernel.CeilDiv(bytes, groupBytes))
}

// balance returns as many leading components as the groups have values, in an
// order that gives every group both large and small ones.
func balance(all *pca.PCA, groups []network.Group) *pca.PCA {
	members, taken := make([][]int, len(groups)), 0
	for round, before := 0, -1; taken > before; round++ {
		before = taken
		for i := range groups {
			if round%2 == 1 {
				i = len(groups) - 1 - i
			}
			if round < groups[i].Values {
				members[i], taken = append(members[i], taken), taken+1
			}
		}
	}
	ordered := &pca.PCA{Mean: all.Mean, Components: kernel.NewMatrix(taken, len(all.Mean)), TotalVariance: all.TotalVariance}
	for _, own := range members {
		for _, i := range own {
			copy(ordered.Components.Row(len(ordered.Variances)), all.Components.Row(i))
			ordered.Variances = append(ordered.Variances, all.Variances[i])
		}
	}
	return ordered
}
