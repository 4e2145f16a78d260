package evoae_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/evoae/evoae/internal/must"
)

// An alias of an internal type hides its documentation, and a type that is defined as one exposes its fields.
func TestNoPublicTypeIsAnInternalOneInDisguise(t *testing.T) {
	for _, name := range goList(t, "-f", `{{range .GoFiles}}{{println (print $.Dir "/" .)}}{{end}}`, ".", "./feature", "./dataset", "./onnx", "./report", "./study/...", "./training", "./serve", "./optimize") {
		if name == "" {
			continue
		}
		file := must.Get(parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution))(t)
		internal := map[string]bool{}
		for _, spec := range file.Imports {
			path := must.Get(strconv.Unquote(spec.Path.Value))(t)
			internal[filepath.Base(path)] = strings.Contains(path, "/internal/")
		}
		for node := range ast.Preorder(file) {
			if alias, ok := node.(*ast.TypeSpec); ok && alias.Name.IsExported() {
				if of, ok := alias.Type.(*ast.SelectorExpr); ok && internal[of.X.(*ast.Ident).Name] {
					t.Errorf("%s: %s is an internal type under another name", name, alias.Name)
				}
			}
		}
	}
}
