// Command bench runs evoae and its fastest peer in turn on the same job, and
// prints the ratio and the share of the processor's measured ceiling.
//
//	go run ./bench pso --python PYTHON
//
// peer.py lists the peers. Their Python needs jax, optax, torch, pandas, pyarrow, pyod,
// faiss, cma, onnx and onnxruntime; without one, evoae runs alone.
package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/internal/kernel"
)

//go:embed peer*.py conv.py
var peerScripts embed.FS

// bench holds what all jobs share.
type bench struct {
	*cobra.Command // the running job: its context and its output

	python, script, binary, family string
	rounds                         int

	folder  string  // for inputs and models; removed at the end
	ceiling float64 // GFLOP/s
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := newRoot().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	b := &bench{}
	root := &cobra.Command{
		Use:   "bench",
		Short: "Time evoae beside its fastest peer",
		Long: `Time evoae beside its fastest peer, on all processors that the process may use
(choose them with taskset). Both run in turn for several rounds, and the best
round of each counts. The peers' times leave out start-up and compilation.`,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&b.python, "python", os.Getenv("EVOAE_PYTHON"), "the peers' Python, or EVOAE_PYTHON; without one, evoae runs alone")
	flags.StringVar(&b.script, "peer", "", "a script to run in place of bench/peer.py")
	flags.StringVar(&b.binary, "evoae", "", "an evoae binary to time in place of this checkout's")
	flags.StringVar(&b.family, "kernel", os.Getenv("EVOAE_KERNEL"), "force evoae's kernels: "+strings.Join(kernel.Families(), ", "))
	flags.IntVar(&b.rounds, "rounds", 3, "times that each side runs")
	root.AddCommand(b.sweepJob(), b.psoJob(), b.productJob(), b.vlcJob(), b.trainJob(), b.csvJob(), b.onnxJob(), b.encodeJob(), b.cmaesJob(), b.convJob(), b.nodeESJob(),
		b.serveJob(), b.bytesJob())
	return root
}

// job makes cmd prepare the bench, call run and clean up.
func (b *bench) job(cmd *cobra.Command, run func(args []string) error) *cobra.Command {
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		b.Command, b.family = cmd, cmp.Or(b.family, kernel.Family())
		if !slices.Contains(kernel.Families(), b.family) {
			return fmt.Errorf("--kernel %s: this processor runs %s", b.family, strings.Join(kernel.Families(), ", "))
		}
		if b.rounds < 1 {
			return errors.New("--rounds must be at least 1")
		}
		defer kernel.Use(b.family)()
		if b.folder, err = os.MkdirTemp("", "evoae-bench"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(b.folder)) }()
		if b.script == "" {
			b.script = b.path("peer.py")
			if err := os.CopyFS(b.folder, peerScripts); err != nil {
				return err
			}
		}
		if b.python == "" {
			b.PrintErrln("No peer runs: name its Python with --python or EVOAE_PYTHON.")
		}
		return run(args)
	}
	return cmd
}

func (b *bench) path(name string) string { return filepath.Join(b.folder, name) }

// measureCeiling keeps the highest reading, since a busy machine only lowers one.
func (b *bench) measureCeiling() { b.ceiling = max(b.ceiling, kernel.Ceiling(threads())) }

func threads() int { return runtime.GOMAXPROCS(0) }
