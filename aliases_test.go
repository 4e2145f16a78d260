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

// The documentation of an internal package is hidden from users, and with it the fields behind such an alias.
func TestNoPublicTypeIsAnAliasOfAnInternalOne(t *testing.T) {
	for _, name := range goList(t, "-f", `{{range .GoFiles}}{{println (print $.Dir "/" .)}}{{end}}`, ".", "./feature", "./dataset", "./onnx", "./report", "./study", "./optimize") {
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
			if alias, ok := node.(*ast.TypeSpec); ok && alias.Assign.IsValid() && alias.Name.IsExported() {
				if of, ok := alias.Type.(*ast.SelectorExpr); ok && internal[of.X.(*ast.Ident).Name] {
					t.Errorf("%s: %s is an alias of an internal type", name, alias.Name)
				}
			}
		}
	}
}
