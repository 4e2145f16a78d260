package study

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A source remembers where the keys of a study file stand, for messages.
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
	table, methods := "", 0
	for parser.NextExpression() {
		node := parser.Expression()
		var words []string
		line := 0
		for keys := node.Key(); keys.Next(); {
			words = append(words, string(keys.Node().Data))
			line = parser.Shape(keys.Node().Raw).Start.Line
		}
		path := strings.Join(words, ".")
		switch inner, inMethod := strings.CutPrefix(path, "method."); {
		case node.Kind == unstable.KeyValue:
			src.lines[table+path] = line
			continue
		case node.Kind == unstable.ArrayTable && path == "method":
			table = methodPath(methods)
			methods++
		case inMethod && methods > 0:
			table = methodPath(methods-1) + inner + "."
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

// errorAt reports a mistake, with the file and line of the key at path where they are known.
func (s *Study) errorAt(path, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if s.source == nil {
		return err
	}
	if strings.Contains(err.Error(), " --") {
		err = fmt.Errorf("%w (in a study file, --flag=value is written flag = value)", err)
	}
	if line := s.source.line(path); line > 0 {
		return fmt.Errorf("%s, line %d: %w", s.source.name, line, err)
	}
	return fmt.Errorf("%s: %w", s.source.name, err)
}
