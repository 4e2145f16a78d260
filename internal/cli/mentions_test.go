package cli

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/internal/setting"
)

func hasFlag(cmd *cobra.Command, name string) bool {
	return cmd.Flags().Lookup(name) != nil || slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return hasFlag(sub, name) })
}

// The library mentions settings, and only front ends write them as flags.
func TestTheLibraryMentionsOnlySettingsThatExist(t *testing.T) {
	root, flag, mentions := newRoot(), regexp.MustCompile(`(^|[ (])--[a-z]`), 0
	err := filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		if entry.IsDir() && slices.Contains([]string{"cli", "bench", "cluster", "testdata", "_asm", ".git"}, entry.Name()) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		for node := range ast.Preorder(must.Get(parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution))(t)) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				text := must.Get(strconv.Unquote(literal.Value))(t)
				if flag.MatchString(text) {
					t.Errorf("%s names a flag: %s", path, literal.Value)
				}
				setting.Phrase(text, func(name, _ string) string {
					if mentions++; !hasFlag(root, name) && !strings.Contains(filepath.ToSlash(path), "/study/") {
						t.Errorf("%s mentions the unknown setting %s", path, name)
					}
					return ""
				})
			}
		}
		return err
	})
	if err != nil || mentions == 0 {
		t.Errorf("found %d mentions: %v", mentions, err)
	}
}
