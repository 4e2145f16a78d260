package study

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
	"github.com/evoae/evoae/study/internal/split"
)

// Rows is every split of a study's data. All methods run on the same ones.
type Rows struct {
	parts []*partition // data set by data set
}

// A sentSet stands before a data set's tables.
type sentSet struct {
	Options   feature.Options
	Tables    int
	Splits    []split.Parts // They count in the rows that are sent.
	Checksums []string
	// A checksum holds only on one architecture, since some fuse multiplications with additions.
	Architecture string
	Last         bool
}

// Write writes the rows of the splits, each once, for [ReadRows] in a process of the same
// version. The rest of the data stays behind.
func (r *Rows) Write(w io.Writer) (err error) {
	to := gob.NewEncoder(w)
	for rest := r.parts; len(rest) > 0 && err == nil; {
		set, count := rest[0].dataSet, 1
		for count < len(rest) && rest[count].dataSet == set {
			count++
		}
		used, last := make([][]int, len(set.tables)), len(set.tables)-1
		for _, p := range rest[:count] {
			used[0] = append(append(used[0], p.rows.Train...), p.rows.Validation...)
			used[last] = append(used[last], p.rows.Test...)
		}
		for i := range used {
			used[i] = slices.Compact(slices.Sorted(slices.Values(used[i])))
		}
		head := sentSet{Options: set.options, Tables: len(used), Architecture: runtime.GOARCH, Last: count == len(rest)}
		for _, p := range rest[:count] {
			head.Checksums = append(head.Checksums, p.checksum)
			head.Splits = append(head.Splits, split.Parts{
				Train: placesIn(used[0], p.rows.Train), Validation: placesIn(used[0], p.rows.Validation), Test: placesIn(used[last], p.rows.Test),
			})
		}
		err, rest = to.Encode(head), rest[count:]
		for i, table := range set.tables {
			err = errors.Join(err, opaque.Open(table.Select(used[i])).Encode(to))
		}
	}
	return err
}

func placesIn(sorted, rows []int) []int {
	places := make([]int, len(rows))
	for i, row := range rows {
		places[i], _ = slices.BinarySearch(sorted, row)
	}
	return places
}

// ReadRows reads what [Rows.Write] wrote, and checks that they scale to the same values here.
func ReadRows(source io.Reader) (*Rows, error) {
	r, from := &Rows{}, gob.NewDecoder(source)
	for head := (sentSet{}); !head.Last; {
		head = sentSet{}
		if err := from.Decode(&head); err != nil {
			return nil, fmt.Errorf("cannot read the rows: %w", err)
		}
		set := &dataSet{options: head.Options}
		for range head.Tables {
			grid, err := cells.Decode(from)
			if err != nil {
				return nil, fmt.Errorf("cannot read the rows: %w", err)
			}
			set.tables = append(set.tables, opaque.New[feature.Table](*grid))
		}
		for i, rows := range head.Splits {
			p, err := newPartition(set, i, rows, nil)
			if err != nil {
				return nil, err
			}
			if p.checksum != head.Checksums[i] && runtime.GOARCH == head.Architecture {
				return nil, errors.New("the rows scale to other values here than where they were read")
			}
			r.parts = append(r.parts, p)
		}
	}
	return r, nil
}
