package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/cli/terminal"
	"github.com/evoae/evoae/report"
	"github.com/evoae/evoae/study"
)

// StudyCommands returns a program's commands study and reproduce. With a nil executor
// their runs are done in this process.
func StudyCommands(program string, executor study.Executor) []*cobra.Command {
	commands := []*cobra.Command{newStudyCommand(executor), newReproduceCommand(executor)}
	for _, cmd := range commands {
		for _, cmd := range append(cmd.Commands(), cmd) {
			cmd.Example = strings.ReplaceAll(cmd.Example, "evoae ", program+" ")
		}
	}
	return commands
}

func newStudyCommand(executor study.Executor) *cobra.Command {
	options := studyOptions{executor: executor}
	cmd := &cobra.Command{
		Use:   "study FILE.toml -o DIR",
		Short: "Compare methods fairly, with baselines, statistics and a report",
		Long: `Runs the methods, settings and seeds that a study file lists on the same
splits of the data, and writes results.csv, summary.json and report.html into
DIR. It replaces only files that a study wrote.

Each run is saved as it ends. The same command again does only what is missing.`,
		Example: `  evoae study init data.csv -o study.toml
  evoae study study.toml -o results`,
		Args: Arguments("FILE.toml"),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := study.Load(args[0])
			if err != nil {
				return err
			}
			plan, err := options.plan(s)
			if err != nil {
				return err
			}
			return runStudy(cmd, plan, options.dir)
		},
	}
	options.addFlags(cmd, "`DIR` for the runs, results and report")
	_ = cmd.MarkFlagRequired("output")
	cmd.AddCommand(newStudyInitCommand())
	return cmd
}

// studyOptions are the flags of every command that runs a study.
type studyOptions struct {
	dir      string
	threads  int
	executor study.Executor
}

func (o *studyOptions) addFlags(cmd *cobra.Command, outputHelp string) {
	cmd.Flags().StringVarP(&o.dir, "output", "o", "", outputHelp)
	threadsHelp := "`N` threads that the runs share (default all)"
	if o.executor != nil {
		threadsHelp = "`N` threads that read the data here (default all)"
	}
	cmd.Flags().IntVar(&o.threads, "threads", 0, threadsHelp)
}

func (o *studyOptions) plan(s *study.Study) (*study.Plan, error) {
	if o.dir == "" {
		return nil, usageErrorf("-o needs the name of a folder")
	}
	s.Threads, s.Executor = cmp.Or(o.threads, s.Threads), o.executor
	if err := limitThreads(s.Threads); err != nil {
		return nil, err
	}
	plan, err := s.Plan(o.dir)
	if err != nil {
		return nil, err
	}
	replaced, err := report.StudyFiles(o.dir)
	for _, path := range replaced {
		if _, absent := os.Stat(path); absent == nil {
			err = cmp.Or(err, checkOutput(path, plan.Inputs()...))
		}
	}
	return plan, err
}

// runStudy runs a plan with a progress display, and reports the results.
func runStudy(cmd *cobra.Command, plan *study.Plan, dir string) error {
	all, missing := plan.Runs()
	notef(cmd, "%d of %d runs to do", missing, all)
	bar := terminal.StartProgress(cmd.ErrOrStderr(), "study")
	defer bar.Stop()
	results, err := plan.Run(cmd.Context(), func(p study.Progress) {
		if p.Note != "" {
			notef(cmd, "%s", terminal.Text(p.Note))
		} else if bar.Due() {
			bar.Update(p.Done, fmt.Sprintf("%d of %d runs", p.Finished, p.Runs))
		}
	})
	bar.Stop()
	if err != nil {
		if cmd.Context().Err() != nil {
			notef(cmd, "the work so far is in %s; the same command continues it", dir)
		}
		return err
	}
	if err := report.WriteStudy(dir, results); err != nil {
		return err
	}
	if err := printResults(cmd.OutOrStdout(), results); err != nil {
		return err
	}
	notef(cmd, "wrote %s", filepath.Join(dir, "report.html"))
	if failed := results.Failures(); failed > 0 {
		return fmt.Errorf("%d of %d runs failed; the same command tries them again", failed, all)
	}
	return nil
}

// printResults prints the tables as far as the summary, and then the conclusions.
func printResults(w io.Writer, r *study.Results) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", terminal.Text(r.Title))
	summary := slices.IndexFunc(r.Tables, func(t study.Table) bool { return t.Name == "summary" })
	for _, t := range r.Tables[:summary+1] {
		if t.Name == "claims" {
			continue // Its sentences are too long for columns.
		}
		fmt.Fprintln(&text, terminal.Text(t.Title))
		if err := terminal.Table(&text, append([][]string{t.Header}, t.Rows...)); err != nil {
			return err
		}
		fmt.Fprintf(&text, "%s\n", strings.TrimPrefix(terminal.Text(t.Note)+"\n", "\n"))
	}
	for _, finding := range r.Findings {
		fmt.Fprintln(&text, terminal.Text(finding))
	}
	if len(r.Claims) > 0 {
		fmt.Fprintln(&text, "\nThe paper's claims")
	}
	for _, claim := range r.Claims {
		fmt.Fprintf(&text, "[%s] %s\n    %s\n", claim.Verdict, claim.Text, terminal.Text(claim.Evidence))
		for _, note := range claim.Notes {
			fmt.Fprintf(&text, "    %s\n", note)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
