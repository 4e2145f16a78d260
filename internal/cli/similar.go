package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

type similarCommand struct {
	stream
	to []string
	k  int
}

func newSimilarCommand() *cobra.Command {
	var c similarCommand
	cmd := &cobra.Command{
		Use:   "similar MODEL DATA...",
		Short: "Find each row's nearest rows by code",
		Long: `Write each row's nearest other rows, or its nearest rows of --to, in the columns row,
neighbour, rank and distance. Rows count from 1. The ids or paths of both follow.
The distance is Euclidean, between the values of the codes, and the search is exact.` + dataHelp,
		Example: `  evoae similar digits.evoae digits -k 1
  evoae similar photos.evoae new/ --to photos/ -o matches.csv`,
		Args: Arguments("MODEL", "DATA..."),
		RunE: c.similar,
	}
	c.addFlags(cmd)
	c.addFittingFlags(cmd)
	cmd.Flags().StringArrayVar(&c.to, "to", nil, "search the rows of `OTHER`, not those of DATA")
	cmd.Flags().IntVarP(&c.k, "neighbours", "k", evoae.DefaultNeighbours, "find `N` neighbours for each row")
	return cmd
}

func (c *similarCommand) similar(cmd *cobra.Command, args []string) error {
	switch {
	case c.k < 1:
		return usageErrorf("-k: %d is not a number of neighbours", c.k)
	case slices.Contains(args, "-") && slices.Contains(c.to, "-"):
		return usageErrorf("standard input can be read only once")
	}
	model, err := c.open(args, c.to...)
	if err != nil {
		return err
	}
	rows, ids, err := c.read(cmd, model, c.paths)
	options, otherIDs := evoae.SimilarOptions{K: c.k}, ids
	if err == nil && c.to != nil {
		options.To, otherIDs, err = c.read(cmd, model, c.to)
	}
	if err != nil {
		return err
	}
	// Running ahead lets Ctrl-C end a long search.
	return c.emit(cmd, func(yield func([]*feature.Table, error) bool) {
		found, err := model.Similar(rows, options)
		if err == nil && len(found[0]) == 0 {
			err = fmt.Errorf("%s has one row, which has no neighbour; name the rows to search with --to", opaque.Open(rows).Source())
		}
		if err != nil {
			yield(nil, err)
			return
		}
		const chunkPairs = 1 << 15
		for first, step := 0, max(1, chunkPairs/len(found[0])); first < len(found); first += step {
			if !yield(pairs(found[first:min(first+step, len(found))], first, ids, otherIDs)) {
				return
			}
		}
	})
}

// read returns the rows of paths, and their tables of ids.
func (c *similarCommand) read(cmd *cobra.Command, model *evoae.Model, paths []string) (*feature.Table, []*feature.Table, error) {
	in := input{paths: paths, options: c.options}
	rows, err := in.readAll(cmd)
	if err != nil {
		return nil, nil, err
	}
	ids, err := c.ids(model, rows)
	return rows, slices.DeleteFunc(ids, func(t *feature.Table) bool { return t == nil }), err
}

// pairs gives a line for each neighbour of the rows from first on.
func pairs(found [][]evoae.Neighbour, first int, ids, otherIDs []*feature.Table) ([]*feature.Table, error) {
	var rows, others []int
	var values []float64
	var distances []float32
	for i, neighbours := range found {
		for rank, n := range neighbours {
			rows, others = append(rows, first+i), append(others, n.Row)
			values, distances = append(values, float64(first+i+1), float64(n.Row+1), float64(rank+1)), append(distances, float32(n.Distance))
		}
	}
	numbers, err := feature.FromMatrix(values, 3, "row", "neighbour", "rank")
	if err != nil {
		return nil, err
	}
	opaque.Open(numbers).Types = slices.Repeat([]cells.Type{{Kind: cells.Int, Bits: 64}}, 3)
	distance, err := feature.FromMatrix(distances, 1, "distance")
	parts := []*feature.Table{numbers, distance}
	for _, t := range ids {
		parts = append(parts, t.Select(rows))
	}
	for _, t := range otherIDs {
		t = t.Select(others)
		names := t.Names()
		for i := range names {
			names[i] = "neighbour_" + names[i]
		}
		opaque.Open(t).Header, parts = names, append(parts, t)
	}
	return parts, err
}
