package cli

import (
	"errors"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/serve"
)

const tokenVariable = "EVOAE_TOKEN"

type serveCommand struct {
	address          string
	options          serve.Options
	explain          bool
	maxBody, threads int
}

func newServeCommand() *cobra.Command {
	var c serveCommand
	cmd := &cobra.Command{
		Use:   "serve MODEL",
		Short: "Answer HTTP requests with a model",
		Long: `POST one JSON object keyed by column, or an array of them, to /score, /encode,
/predict, /fill or /reconstruct. The answer has the same shape, and the columns of
that command. There are also GET /healthz and GET /metrics.

Replace the file MODEL, and the new model takes over. An address that other machines
can reach needs a token in ` + tokenVariable + `, which clients send as "Authorization: Bearer".`,
		Example: `  evoae serve sensors.evoae --explain
  curl localhost:8080/score -d '{"heat": 61.5, "pressure": 30.2}'`,
		Args: Arguments("MODEL"),
		RunE: c.serve,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.address, "address", "127.0.0.1:8080", "listen on `HOST:PORT`; port 0 takes a free one")
	addRateFlag(cmd, &c.options.Score.FalseAlarmRate)
	flags.BoolVar(&c.explain, "explain", false, "make /score name the columns that stand out")
	flags.IntVar(&c.maxBody, "max-body", serve.DefaultMaxBody>>20, "refuse a request of more than `MIB` mebibytes")
	flags.DurationVar(&c.options.Timeout, "timeout", serve.DefaultTimeout, "give a request this `TIME` to arrive and be answered")
	flags.IntVar(&c.options.MaxGroups, "max-groups", 0, "remember `N` groups of a series (default 10,000 more than in training)")
	flags.IntVar(&c.threads, "threads", 0, "use `N` threads (default all)")
	return cmd
}

func (c *serveCommand) check(cmd *cobra.Command) error {
	switch _, _, err := net.SplitHostPort(c.address); {
	case err != nil:
		return usageErrorf("--address %s: want HOST:PORT, such as 127.0.0.1:8080", c.address)
	case c.maxBody < 1 || c.maxBody > 1024:
		return usageErrorf("--max-body: %d is not between 1 and 1024", c.maxBody)
	case c.options.Timeout <= 0:
		return usageErrorf("--timeout: %v is not above zero", c.options.Timeout)
	case c.options.MaxGroups < 0:
		return usageErrorf("--max-groups: %d is negative", c.options.MaxGroups)
	}
	return errors.Join(checkRate(cmd, c.options.Score.FalseAlarmRate), limitThreads(c.threads))
}

func (c *serveCommand) serve(cmd *cobra.Command, args []string) error {
	if err := c.check(cmd); err != nil {
		return err
	}
	c.options.Token, c.options.MaxBody = strings.TrimSpace(os.Getenv(tokenVariable)), int64(c.maxBody)<<20
	c.options.Log = func(message string) { notef(cmd, "%s", message) }
	if c.explain {
		c.options.Score.Explain = explainedColumns
	}
	if cmd.Flags().Changed("max-groups") {
		if model, err := evoae.Load(args[0]); err == nil && (!model.IsSeries() || model.Describe().Series.Group == "") {
			return usageErrorf("--max-groups: needs a model that was trained with --group")
		}
	}
	handler, err := serve.Load(args[0], c.options)
	if err != nil {
		return err
	}
	listener, err := handler.Listen(c.address)
	if errors.Is(err, serve.ErrNeedsToken) {
		return usageErrorf("--address %s: %w; set %s", c.address, err, tokenVariable)
	} else if err != nil {
		return err
	}
	notef(cmd, "serving %s on http://%s", args[0], listener.Addr())
	return handler.Serve(cmd.Context(), listener)
}
