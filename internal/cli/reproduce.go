package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/study"
)

const (
	experimentHelp = "`N`, which of Khan's experiments: 1 (variation), 2 (population), 3 (three methods, the default) or 4 (all rows)"
	mainExperiment = 3
)

// reproduceOptions scale a paper's study, or point it at other data.
type reproduceOptions struct {
	studyOptions
	data             string
	experiment, runs int
	generations      []int
	seed             uint64
	baselines        []string
}

func newReproduceCommand(executor study.Executor) *cobra.Command {
	o := reproduceOptions{studyOptions: studyOptions{executor: executor}}
	cmd := &cobra.Command{
		Use:   "reproduce okada|khan",
		Short: "Run a paper's experiment, and check its claims",
		Long: `Runs a paper's experiment as a study, and says whether each of its claims holds.

  okada  Okada 2020: PSO against ES and GA on 8×8 digits. A few minutes.
  khan   Khan, Li and Zhao 2017: VLC-GA against two baselines on MNIST. Hours to
         days in full; --runs and --generations scale it down.

'evoae study init --from okada|khan' writes the same study as a file to edit.`,
		Example: `  evoae reproduce okada
  evoae reproduce khan --experiment 3 --runs 5 --generations 100,300`,
		Args:      Arguments("okada|khan"),
		ValidArgs: []string{"okada", "khan"},
		RunE:      func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	o.addFlags(cmd, "`DIR` for the runs, results and report (default okada, or khan-1 to khan-4)")
	flags := cmd.Flags()
	flags.StringVar(&o.data, "data", "", "`PATH` of optdigits.tra for okada (default the built-in digits), or for khan the folder of MNIST's IDX files")
	flags.IntVar(&o.experiment, "experiment", 0, experimentHelp)
	flags.IntVar(&o.runs, "runs", 10, "`N` runs of each method")
	flags.IntSliceVar(&o.generations, "generations", nil, "`N` generations, or a list of them, in place of the paper's")
	flags.Uint64Var(&o.seed, "seed", 1, "`N`, the seed of the sample and of the runs")
	flags.StringSliceVar(&o.baselines, "baselines", []string{"mean", "pca", "adam"}, "`NAMES` of the baselines to add")
	return cmd
}

func (o *reproduceOptions) run(cmd *cobra.Command, paper string) error {
	name, err := experimentName(paper, o.experiment)
	if err != nil {
		return err
	}
	s, err := study.Paper(name)
	if err != nil {
		return err
	}
	if err := o.adjust(s); err != nil {
		return err
	}
	o.dir = cmp.Or(o.dir, name)
	plan, err := o.plan(s)
	if err != nil {
		return err
	}
	if paper == "khan" && o.executor == nil {
		notef(cmd, "estimated time: %s (--runs and --generations scale it down)", roughly(plan.Estimate()))
	}
	return runStudy(cmd, plan, o.dir)
}

func experimentName(paper string, experiment int) (string, error) {
	switch {
	case paper == "okada" && experiment != 0:
		return "", usageErrorf("--experiment is for khan: okada has only one")
	case paper == "okada":
		return paper, nil
	case paper != "khan":
		return "", usageErrorf("there is no paper %q: choose okada or khan", paper)
	case experiment < 0 || experiment > 4:
		return "", usageErrorf("--experiment: %d is not 1, 2, 3 or 4", experiment)
	}
	return fmt.Sprint("khan-", cmp.Or(experiment, mainExperiment)), nil
}

func (o *reproduceOptions) adjust(s *study.Study) error {
	if o.runs < 1 {
		return usageErrorf("--runs: %d is fewer than 1", o.runs)
	}
	s.Runs, s.Seed, s.Baselines = o.runs, o.seed, o.baselines
	if o.data != "" && s.Test == "" {
		s.Data = o.data
	} else if o.data != "" {
		if err := useIDXFolder(s, o.data); err != nil {
			return err
		}
	}
	var counts []any
	for _, count := range o.generations {
		if count < 1 {
			return usageErrorf("--generations: %d is fewer than 1", count)
		}
		counts = append(counts, count)
	}
	switch _, swept := s.Sweep["generations"]; {
	case counts == nil:
	case swept:
		s.Sweep["generations"] = counts
	case len(counts) == 1:
		s.Settings["generations"] = counts[0]
	default:
		return usageErrorf("--generations: only Khan's experiments 3 and 4 take a list")
	}
	return nil
}

// useIDXFolder points a study at MNIST's four files, however their names end.
func useIDXFolder(s *study.Study, dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("--data takes the folder of the four IDX files: %w", err)
	}
	paths := []*string{&s.Data, &s.Labels, &s.Test, &s.TestLabels}
	for i, start := range []string{"train-images", "train-labels", "t10k-images", "t10k-labels"} {
		found := slices.IndexFunc(files, func(f os.DirEntry) bool { return !f.IsDir() && strings.HasPrefix(f.Name(), start) })
		if found < 0 {
			return fmt.Errorf("--data: the folder %s has no file whose name starts with %s", dir, start)
		}
		*paths[i] = filepath.Join(dir, files[found].Name())
	}
	return nil
}

// roughly words a duration no more exactly than an estimate deserves.
func roughly(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("about %.1f days", d.Hours()/24)
	case d >= 2*time.Hour:
		return fmt.Sprintf("about %.1f hours", d.Hours())
	case d >= 2*time.Minute:
		return fmt.Sprintf("about %.0f minutes", d.Minutes())
	}
	return fmt.Sprintf("about %.0f seconds", max(2, d.Seconds()))
}
