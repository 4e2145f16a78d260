package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/evoae/evoae/internal/build"
)

// DefaultHeartbeatTimeout is the default of [Cluster.HeartbeatTimeout].
const DefaultHeartbeatTimeout = 20 * time.Second

const shortestHeartbeatTimeout = time.Second

// A Cluster is a Temporal server and a store that its workers share. It is a
// [study.Executor]. Only the store is required.
type Cluster struct {
	// Store is a folder, as a path or a file:// URL, or a bucket, as an s3:// URL.
	Store string
	// Profile names a profile of Temporal's configuration file. The TEMPORAL_*
	// environment variables override it, and the fields of Temporal that are set override both.
	Profile  string
	Temporal Settings
	// HeartbeatTimeout is how long a run's worker may be silent before another takes over.
	HeartbeatTimeout time.Duration
}

// Settings say how to reach Temporal, under the names that its own tools use.
type Settings struct {
	Address, Namespace string
	// APIKey turns TLS on, as each of the other TLS settings does.
	APIKey                                            string
	TLS                                               bool
	TLSCertPath, TLSKeyPath, TLSCAPath, TLSServerName string
}

func (s Settings) override(p *envconfig.ClientConfigProfile) {
	p.Address, p.Namespace = cmp.Or(s.Address, p.Address, client.DefaultHostPort), cmp.Or(s.Namespace, p.Namespace)
	p.APIKey = cmp.Or(s.APIKey, p.APIKey)
	if !s.TLS && cmp.Or(s.TLSCertPath, s.TLSKeyPath, s.TLSCAPath, s.TLSServerName) == "" {
		return
	}
	p.TLS = cmp.Or(p.TLS, &envconfig.ClientConfigTLS{})
	tls := p.TLS
	tls.Disabled, tls.ServerName = false, cmp.Or(s.TLSServerName, tls.ServerName)
	tls.ClientCertPath, tls.ClientKeyPath = cmp.Or(s.TLSCertPath, tls.ClientCertPath), cmp.Or(s.TLSKeyPath, tls.ClientKeyPath)
	tls.ServerCACertPath = cmp.Or(s.TLSCAPath, tls.ServerCACertPath)
}

// dial connects to the server. The SDK's own messages go to logs.
func (c *Cluster) dial(ctx context.Context, logs slog.Handler) (client.Client, error) {
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{ConfigFileProfile: c.Profile})
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		err = fmt.Errorf("line %d of its file is not valid TOML", syntax.Position.Line) // The parser would quote an unquoted key.
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read Temporal's settings: %w", err)
	}
	c.Temporal.override(&profile)
	if strings.Contains(profile.Address, "@") {
		return nil, errors.New("the server's address is HOST:PORT, without a name or password: set TEMPORAL_API_KEY instead")
	}
	options, err := profile.ToClientOptions(envconfig.ToClientOptionsRequest{})
	if err != nil {
		return nil, fmt.Errorf("cannot use Temporal's settings: %w", err)
	}
	options.Logger = log.NewStructuredLogger(slog.New(logs))
	server, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to Temporal at %s: %w", profile.Address, err)
	}
	return server, nil
}

// taskQueue is named after the code, so that a worker never sees the work of another
// version. Where the version does not pin the code down, the program's checksum does.
func taskQueue() (string, error) {
	version := build.Version()
	if version != build.Unstamped && !strings.HasSuffix(version, "+dirty") {
		return "evoae-" + version, nil
	}
	sum, err := build.Checksum()
	if err != nil {
		return "", fmt.Errorf("cannot tell this program's version: %w", err)
	}
	return "evoae-build-" + sum[:16], nil
}

// A connection is an open store and server.
type connection struct {
	store  store
	server client.Client
}

func (c *Cluster) connect(ctx context.Context, logs slog.Handler) (*connection, error) {
	s, err := openStore(ctx, c.Store)
	if err != nil {
		return nil, err
	}
	server, err := c.dial(ctx, logs)
	if err != nil {
		_ = s.bucket.Close()
		return nil, err
	}
	return &connection{s, server}, nil
}

func (c *connection) close() {
	c.server.Close()
	_ = c.store.bucket.Close() // Every write has been closed already.
}
