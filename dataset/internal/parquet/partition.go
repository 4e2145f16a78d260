package parquet

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/cells"
)

// A key is a column whose value a partitioned table keeps in the name of a folder, as in site=north.
type key struct{ name, value string }

// partitionKeys returns those in a file's path below the table's root, and any
// above it that the request names. Others, such as a run's lr=0.1, are no columns.
func partitionKeys(path string, request *format.Request) (keys []key) {
	named := slices.Concat([]string{request.Label}, request.ID, request.Ignore)
	for i := 0; request.Schema != nil && i < len(request.Schema.Columns); i++ {
		named = append(named, request.Schema.Columns[i].Name)
	}
	path, _ = filepath.Abs(path) // without a working folder there are no keys
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		name, value, isKey := strings.Cut(filepath.Base(dir), "=")
		k := key{unescape(name), unescape(value)}
		if k.value == "__HIVE_DEFAULT_PARTITION__" {
			k.value = ""
		}
		below := request.Root != "" && len(dir) > len(request.Root)
		if isKey && name != "" && (below || cells.MatchNames([]string{k.name}, named)[0] >= 0) {
			keys = append(keys, k)
		}
	}
	slices.Reverse(keys)
	return keys
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return cleanName(text)
}
