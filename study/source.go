package study

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/evoae/evoae/internal/setting"
)

// The arrays of tables in a study file.
const (
	methodTable = "method"
	dataTable   = "dataset"
)

func tablePath(array string, i int) string { return fmt.Sprintf("%s.%d.", array, i) }

// A source remembers where the keys of a study file stand, for messages. It is nil
// for a study that was built in Go.
type source struct {
	name string
	// lines is indexed by dotted path, such as "method.1.sweep.population".
	lines map[string]int
}

// newSource indexes text, which is known to be valid TOML.
func newSource(name string, text []byte) *source {
	src := &source{name: name, lines: map[string]int{}}
	var parser unstable.Parser
	parser.Reset(text)
	table, counts := "", map[string]int{}
	for parser.NextExpression() {
		node := parser.Expression()
		var words []string
		line := 0
		for keys := node.Key(); keys.Next(); {
			words = append(words, string(keys.Node().Data))
			line = parser.Shape(keys.Node().Raw).Start.Line
		}
		path := strings.Join(words, ".")
		switch array, inner, _ := strings.Cut(path, "."); {
		case node.Kind == unstable.KeyValue:
			src.lines[table+path] = line
			continue
		case node.Kind == unstable.ArrayTable && inner == "":
			table, src.lines[array] = tablePath(array, counts[array]), cmp.Or(src.lines[array], line)
			counts[array]++
		case counts[array] > 0:
			table = tablePath(array, counts[array]-1) + inner + "."
		default:
			table = path + "."
		}
		src.lines[strings.TrimSuffix(table, ".")] = line
	}
	return src
}

// line returns the line of a key, or else of the nearest table around it, or else 0.
func (src *source) line(path string) int {
	for path != "" {
		if line, ok := src.lines[path]; ok {
			return line
		}
		path = path[:max(0, strings.LastIndex(path, "."))]
	}
	return 0
}

func (src *source) has(path string) bool { return src != nil && src.lines[path] > 0 }

// errorf reports a mistake, with the file and line of the key at path where they are known.
func (src *source) errorf(path, format string, args ...any) error {
	err := keyError{fmt.Errorf(format, args...)}
	if src == nil {
		return err
	}
	// A data set inherits most keys.
	if rest, ok := strings.CutPrefix(path, dataTable+"."); ok && !src.has(path) {
		if _, key, _ := strings.Cut(rest, "."); src.has(key) {
			path = key
		}
	}
	if line := src.line(path); line > 0 {
		return fmt.Errorf("%s, line %d: %w", src.name, line, err)
	}
	return fmt.Errorf("%s: %w", src.name, err)
}

// A keyError names settings as the keys of a study file.
type keyError struct{ error }

func (e keyError) Error() string { return withKeys(e.error.Error()) }
func (e keyError) Unwrap() error { return e.error }

// withKeys writes the settings that a message mentions so that they can be pasted into a study file.
func withKeys(text string) string {
	return setting.Phrase(text, func(name, value string) string {
		_, notNumber := strconv.ParseFloat(value, 64)
		_, notQuoted := strconv.Unquote(value)
		if value != "" && notNumber != nil && notQuoted != nil {
			value = strconv.Quote(value)
		}
		return setting.Key(name, value)
	})
}
