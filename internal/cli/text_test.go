package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/configure"
	"github.com/evoae/evoae/internal/must"
)

func TestUsersTextReachesNoTerminalWithItsControlCharacters(t *testing.T) {
	f := newFolder(t)
	const escapes = "\x1b[2J\u009b2J\a"
	table := f.read("rows.csv")
	for _, word := range []string{"heat", "idle"} {
		table = strings.ReplaceAll(table, word, word+escapes)
	}
	f.write("rows.csv", table)
	f.write("bad.csv", table+"oops"+escapes+",1,1,1,1,busy\n")
	for _, line := range []string{
		quickTraining, "inspect rows.csv --label state", "inspect m", "eval m rows.csv",
		"eval m bad.csv", "inspect bad.csv", "encode m absent" + escapes, "inspect rows.csv --ignore absent",
	} {
		p := f.evoae(line)
		results, _ := p.Output()
		shown := strings.ReplaceAll(string(results)+p.messages.String(), "\n", "")
		if shown == "" || strings.ContainsFunc(shown, unicode.IsControl) {
			t.Errorf("%q printed %q", line, shown)
		}
	}
}

func TestDamagedModelIsRefused(t *testing.T) {
	f := newFolder(t)
	f.run(quickTraining, 0)
	model := f.read("m")
	last := len(model) - 1
	for _, damaged := range []string{model[:last], model[:len(model)/2], model[:last] + string([]byte{model[last] ^ 1})} {
		f.write("m", damaged)
		f.run("encode m rows.csv -o codes.csv", 1, "damaged")
		f.run("inspect m", 1, "damaged")
	}
	f.wantFiles("m rows.csv")
}

func TestFailedDownloadSaysWhereToPutTheFiles(t *testing.T) {
	f := newFolder(t)
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	p := f.evoae("data get optdigits")
	p.Env = append(os.Environ(), "EVOAE_MIRROR="+server.URL, "EVOAE_CACHE="+f.path)
	f.wantExit(p, p.Run(), 1, "optdigits.tra", filepath.Join(f.path, "optdigits"))
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			checkCommandLine(t, line)
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(newRoot())
}

// checkCommandLine checks the flags and the number of arguments of the evoae command in a line of shell.
func checkCommandLine(t *testing.T, line string) {
	t.Helper()
	_, args, found := strings.Cut(" "+line, " evoae ")
	if !found {
		return
	}
	if end := strings.IndexAny(args, "#|>"); end >= 0 {
		args = args[:end]
	}
	root := newRoot()
	addBuiltIns(root)
	cmd, rest, err := root.Find(strings.Fields(args))
	if err == nil {
		cmd.InitDefaultHelpFlag()
		err = cmd.ParseFlags(rest)
	}
	if err == nil && !cmd.Flags().Changed("help") {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err != nil {
		t.Errorf("%s: %v", strings.TrimSpace(line), err)
	}
}

func TestHelpOfTrainIsShortAndNamesEverySetting(t *testing.T) {
	f := newFolder(t)
	short, whole := string(must.Get(f.evoae("train --help").Output())(t)), string(must.Get(f.evoae("help train").Output())(t))
	if lines := strings.Count(short, "\n"); lines > 60 {
		t.Errorf("train --help has %d lines; move a flag to one of rareSections", lines)
	}
	for _, setting := range configure.Fields() {
		if !slices.Contains(strings.Fields(short), "--"+setting.Name) {
			t.Errorf("train --help does not name --%s", setting.Name)
		}
		if !strings.Contains(strings.Join(strings.Fields(whole), " "), setting.Help) {
			t.Errorf("help train does not explain --%s", setting.Name)
		}
	}
}

func TestNotesInJSONNameFlags(t *testing.T) {
	f := newFolder(t)
	for _, line := range []string{"train rows.csv -o m --generations 2 --json", "inspect m --json"} {
		if printed := string(must.Get(f.evoae(line).Output())(t)); !strings.Contains(printed, "--code sets") {
			t.Errorf("%s printed %s", line, printed)
		}
	}
}
