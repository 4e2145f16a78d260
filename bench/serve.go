package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/evoae/evoae/internal/atomicfile"
)

// A load is what the clients of one server do.
type load struct {
	connections int
	duration    time.Duration
	body        string
	// model, if set, is replaced five times a second, while other clients send malformed and slow requests.
	model string
}

func (b *bench) serveJob() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Single-row requests on loopback, beside an empty Go handler",
		Long: `Each server is a process of its own. Each connection sends one row after another, from a
client that does next to nothing else. "Disturbed" replaces the model five times a second,
holds 100 half-sent requests open, and sends a malformed one every millisecond.`,
		Args: cobra.NoArgs,
	}
	var l load
	columns := cmd.Flags().Int("columns", 20, "columns of a row")
	cmd.Flags().IntVar(&l.connections, "connections", 8, "clients at once")
	cmd.Flags().DurationVar(&l.duration, "time", 3*time.Second, "length of a round")
	cmd.AddCommand(&cobra.Command{Use: "empty", Hidden: true, RunE: serveNothing})
	return b.job(cmd, func([]string) error {
		data, coder, detector := b.path("rows.npy"), b.path("coder"), b.path("detector")
		self, err := os.Executable()
		if err = errors.Join(err, writeNormal(data, 5000, *columns)); err != nil {
			return err
		}
		for model, task := range map[string]string{coder: "compress", detector: "anomaly"} {
			if _, err := b.evoae("train", data, "-o", model, "--task", task); err != nil {
				return err
			}
		}
		fields, random := make([]string, *columns), rand.New(rand.NewPCG(2, 0))
		for i := range fields {
			fields[i] = fmt.Sprintf(`"x%d": %.6g`, i+1, random.NormFloat64())
		}
		l.body = "{" + strings.Join(fields, ", ") + "}"
		disturbed := l
		disturbed.model = detector
		empty := b.serverRunner("empty handler", "/", l, self, "serve", "empty")
		b.python, empty.peer = self, true // this peer needs no Python
		return b.race(fmt.Sprintf("Time a request of %d columns, over %d connections", *columns, l.connections), 0, empty,
			b.serverRunner("/encode", "/encode", l, b.binary, "serve", coder, "--address", "127.0.0.1:0"),
			b.serverRunner("/score, anomaly model", "/score", l, b.binary, "serve", detector, "--address", "127.0.0.1:0"),
			b.serverRunner("/score, disturbed", "/score", disturbed, b.binary, "serve", detector, "--address", "127.0.0.1:0"))
	})
}

func serveNothing(cmd *cobra.Command, _ []string) error {
	listener, err := (&net.ListenConfig{}).Listen(cmd.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	cmd.PrintErrf("http://%s\n", listener.Addr())
	return (&http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}).Serve(listener) //nolint:gosec // it must do nothing
}

// serverRunner starts a server, whose first message ends with its address, and puts a load on it.
func (b *bench) serverRunner(name, path string, l load, program string, args ...any) runner {
	return runner{name: name, run: func() (lap, error) {
		server, _ := b.command(program, args...)
		server.Stderr = nil
		messages, err := server.StderrPipe()
		if err == nil {
			_, err = start(server, threads())
		}
		if err != nil {
			return lap{}, err
		}
		line, _ := bufio.NewReader(messages).ReadString('\n')
		_, address, _ := strings.Cut(strings.TrimSpace(line), "http://")
		requests, err := l.run(b.Context(), address, path)
		_, _ = server.Process.Kill(), server.Wait()
		if err != nil {
			return lap{}, fmt.Errorf("%w; the server said: %s", err, line)
		}
		spent := server.ProcessState.UserTime() + server.ProcessState.SystemTime()
		return lap{seconds: l.duration.Seconds() / requests, peak: peakMemory(server.ProcessState),
			remark: fmt.Sprintf("%.0f a second, each with %s of the server's processor time", requests/l.duration.Seconds(), duration(spent.Seconds()/requests))}, nil
	}}
}

// run returns the number of good requests, all of which must be answered.
func (l load) run(ctx context.Context, address, path string) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, l.duration)
	defer cancel()
	var clients errgroup.Group
	var answered atomic.Int64
	for range l.connections {
		clients.Go(func() error {
			return repeat(ctx, address, post(path, l.body), http.StatusOK, func() { answered.Add(1) })
		})
	}
	if l.model != "" {
		clients.Go(func() error {
			return repeat(ctx, address, post(path, l.body[1:]), http.StatusBadRequest, func() { time.Sleep(time.Millisecond) })
		})
		clients.Go(func() error { return l.disturb(ctx, address, post(path, l.body)) })
	}
	err := clients.Wait()
	return float64(answered.Load()), err
}

func (l load) disturb(ctx context.Context, address string, request []byte) error {
	for i := range 100 {
		connection, err := net.Dial("tcp", address) //nolint:noctx // it is loopback
		if err != nil {
			return err
		}
		defer func() { _ = connection.Close() }()
		if _, err := connection.Write(request[:len(request)*i/100]); err != nil {
			return err
		}
	}
	content, err := os.ReadFile(l.model)
	for ; err == nil && ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		err = atomicfile.WriteFile(l.model, content)
	}
	return err
}

func post(path, body string) []byte {
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
}

// repeat sends a request on one connection until ctx ends.
func repeat(ctx context.Context, address string, request []byte, status int, answered func()) error {
	connection, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	for replies := bufio.NewReader(connection); ctx.Err() == nil; answered() {
		if _, err := connection.Write(request); err != nil {
			return err
		}
		response, err := http.ReadResponse(replies, nil)
		if err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, response.Body); errors.Join(err, response.Body.Close()) != nil || response.StatusCode != status {
			return fmt.Errorf("got the status %s, not %d, or a broken answer", response.Status, status)
		}
	}
	return nil
}
