package cells

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Fold returns the form in which two spellings of one column name are equal:
// letter case, Unicode form, and spaces against underscores do not count.
func Fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(norm.NFKC.String(name), "_", " "))), " ")
}

// MatchNames returns the index in header of each name, or -1. Exact spellings
// are matched first, and no column is matched twice.
func MatchNames(names, header []string) []int {
	at := make([]int, len(names))
	if slices.Equal(names, header) { // the usual case, which every chunk of a stream meets again
		for i := range at {
			at[i] = i
		}
		return at
	}
	free := make(map[string]int, len(header))
	for i, name := range slices.Backward(header) {
		free[name] = i
	}
	take := func(name string) int {
		at, ok := free[name]
		if delete(free, name); !ok {
			return -1
		}
		return at
	}
	for i, name := range names {
		at[i] = take(name)
	}
	if !slices.Contains(at, -1) {
		return at
	}
	exact := free
	free = make(map[string]int, len(exact))
	for i, name := range slices.Backward(header) {
		if _, ok := exact[name]; ok {
			free[Fold(name)] = i
		}
	}
	for i, name := range names {
		if at[i] < 0 && len(free) > 0 {
			at[i] = take(Fold(name))
		}
	}
	return at
}

// FindColumn returns the index of a column given by name or by position from 1, or -1.
func FindColumn(header []string, spec string) int {
	if at := MatchNames([]string{spec}, header)[0]; at >= 0 {
		return at
	}
	return position(header, spec)
}

func position(header []string, spec string) int {
	if n, err := strconv.Atoi(strings.TrimSpace(spec)); err == nil && n >= 1 && n <= len(header) {
		return n - 1
	}
	return -1
}

// FindColumns is FindColumn that also takes a range of positions, such as 3-7,
// and a list with commas. It returns the first item that names no column, if any.
func FindColumns(header []string, spec string) (columns []int, unknown string) {
	if strings.TrimSpace(spec) == "" {
		return nil, ""
	}
	if at := FindColumn(header, spec); at >= 0 {
		return []int{at}, ""
	}
	if strings.Contains(spec, ",") {
		for item := range strings.SplitSeq(spec, ",") {
			found, unknown := FindColumns(header, item)
			if unknown != "" {
				return nil, unknown
			}
			columns = append(columns, found...)
		}
		return columns, ""
	}
	first, last, _ := strings.Cut(spec, "-")
	from, to := position(header, first), position(header, last)
	if from < 0 || to < from {
		return nil, spec
	}
	for at := from; at <= to; at++ {
		columns = append(columns, at)
	}
	return columns, ""
}

// NoColumn says that a flag names a column that a source lacks.
func NoColumn(flag, spec, source string, header []string) string {
	return fmt.Sprintf("%s: %s has no column %s; its %d columns are %s", flag, source, Quote(spec), len(header), QuoteList(header))
}

// UniqueNames names the unnamed and numbers the repeated, as pandas does.
func UniqueNames(header []string) []string {
	names, taken, repeats := make([]string, len(header)), map[string]bool{}, map[string]int{}
	for i, base := range header {
		if base == "" {
			base = fmt.Sprintf("Unnamed: %d", i)
		}
		for names[i] = base; taken[names[i]]; names[i] = fmt.Sprintf("%s.%d", base, repeats[base]) {
			repeats[base]++
		}
		taken[names[i]] = true
	}
	return names
}
