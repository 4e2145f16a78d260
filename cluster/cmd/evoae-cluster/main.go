// Command evoae-cluster runs evoae's studies on many machines, through Temporal.
//
// Run "evoae-cluster help" for the commands.
package main

import (
	"log/slog"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae/cluster"
	"github.com/evoae/evoae/internal/cli"
)

func main() {
	os.Exit(cli.Run(newRoot()))
}

func newRoot() *cobra.Command {
	root := cli.NewProgram(&cobra.Command{
		Use:   "evoae-cluster",
		Short: "Run evoae's studies on many machines",
		Long: `evoae-cluster does the runs of a study on workers, through a Temporal server and a
store that all machines share. The study file and the results are those of 'evoae study'.

Temporal's TEMPORAL_* variables and configuration file work as for its own tools,
and so do the AWS_* variables and files for a bucket.`,
		Example: `  temporal server start-dev
  evoae-cluster worker --store file:///shared/evoae
  evoae-cluster study study.toml -o results --store file:///shared/evoae`,
	})
	c := &cluster.Cluster{}
	for _, cmd := range cli.StudyCommands(root.Name(), c) {
		cmd.Long += "\n\nThe workers go on if you leave, and the same command attaches again."
		cmd.Flags().DurationVar(&c.HeartbeatTimeout, "heartbeat-timeout", cluster.DefaultHeartbeatTimeout,
			"`DURATION` of silence after which a run moves to another worker")
		root.AddCommand(withStore(cmd, c))
	}
	root.AddCommand(withStore(newWorkerCommand(c), c), newCancelCommand(c))
	return root
}

func newWorkerCommand(c *cluster.Cluster) *cobra.Command {
	var threads, runThreads uint16
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do the runs of any study of this version",
		Long: `Does runs until it is stopped. On Ctrl-C or SIGTERM they save a checkpoint, and
continue on another worker.`,
		Example: "  evoae-cluster worker",
		Args:    cli.Arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if threads > 0 {
				runtime.GOMAXPROCS(min(int(threads), runtime.GOMAXPROCS(0)))
			}
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			return c.Work(cmd.Context(), cluster.WorkerOptions{Threads: int(threads), RunThreads: int(runThreads), Log: log})
		},
	}
	cmd.Flags().Uint16Var(&threads, "threads", 0, "`N` threads that the runs share (default all)")
	cmd.Flags().Uint16Var(&runThreads, "run-threads", 1, "`N` threads for each run; raise it where cores outnumber runs")
	return cmd
}

func newCancelCommand(c *cluster.Cluster) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cancel DIR",
		Short:   "Stop the study whose output folder is DIR",
		Long:    "Stops a study. Its runs save a checkpoint, and submitting it again continues them.",
		Example: "  evoae-cluster cancel results",
		Args:    cli.Arguments("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.Cancel(cmd.Context(), args[0]); err != nil {
				return err
			}
			cmd.PrintErrln("cancelled; submitting the study again continues it")
			return nil
		},
	}
	// One set of flags serves all commands.
	cmd.Flags().String("store", "", "")
	_ = cmd.Flags().MarkHidden("store")
	addTemporalFlags(cmd, c)
	return cmd
}

func withStore(cmd *cobra.Command, c *cluster.Cluster) *cobra.Command {
	cmd.Flags().StringVar(&c.Store, "store", "", "`URL` of a folder (file://) or bucket (s3://) that all machines share")
	_ = cmd.MarkFlagRequired("store")
	cmd.Example = cmd.Example[strings.LastIndex(cmd.Example, "\n")+1:] + " --store file:///shared/evoae"
	addTemporalFlags(cmd, c)
	return cmd
}

// addTemporalFlags uses the names of Temporal's own command line.
func addTemporalFlags(cmd *cobra.Command, c *cluster.Cluster) {
	flags, t := cmd.Flags(), &c.Temporal
	flags.StringVar(&t.Address, "address", "", "`HOST:PORT` of the Temporal server (default localhost:7233)")
	flags.StringVar(&t.Namespace, "namespace", "", "`NAME` of the Temporal namespace (default \"default\")")
	flags.StringVar(&c.Profile, "profile", "", "`NAME` of a profile in Temporal's configuration file")
	flags.StringVar(&t.APIKey, "api-key", "", "API `KEY`; TEMPORAL_API_KEY keeps it out of the list of processes")
	flags.BoolVar(&t.TLS, "tls", false, "use TLS; an API key or any other TLS flag implies it")
	flags.StringVar(&t.TLSCertPath, "tls-cert-path", "", "`FILE` of the client's certificate")
	flags.StringVar(&t.TLSKeyPath, "tls-key-path", "", "`FILE` of the client's private key")
	flags.StringVar(&t.TLSCAPath, "tls-ca-path", "", "`FILE` of the certificate authority that signed the server's")
	flags.StringVar(&t.TLSServerName, "tls-server-name", "", "`NAME` that the server's certificate must have")
}
