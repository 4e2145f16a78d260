//go:build unix

package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// serverProgram finds temporal or weed in the folder that EVOAE_SERVERS names.
func serverProgram(t testing.TB, name string) string {
	dir := os.Getenv("EVOAE_SERVERS")
	if dir == "" {
		t.Skip("EVOAE_SERVERS does not name a folder with the programs temporal and weed")
	}
	return filepath.Join(dir, name)
}

// freePorts returns distinct ports of the loopback interface.
func (l *lab) freePorts(n int) (ports []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		l.must(err)
		defer func() { l.must(listener.Close()) }()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

// startTemporal starts the server, or starts it again on its port and database.
func (l *lab) startTemporal() {
	if l.address == "" {
		l.address = "127.0.0.1:" + l.freePorts(1)[0]
	}
	_, port, _ := net.SplitHostPort(l.address)
	cmd := exec.Command(serverProgram(l, "temporal"), "server", "start-dev", "--headless",
		"--ip", "127.0.0.1", "--port", port, "--db-filename", "temporal.db")
	l.temporal = l.start(cmd, "TEMPORAL_VERSION_CHECK_DISABLED=1")
	l.temporal.await("Temporal Server:")
}

func (l *lab) dial() client.Client {
	server, err := client.Dial(client.Options{HostPort: l.address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	l.must(err)
	l.Cleanup(server.Close)
	return server
}

// histories returns the events of every execution of the latest workflow with an ID, first to last.
func (l *lab) histories(id string) (all [][]*history.HistoryEvent) {
	server := l.dial()
	for execution := l.describe(id).RawResponse.GetWorkflowExecutionInfo().GetFirstRunId(); execution != ""; {
		var events []*history.HistoryEvent
		for iterator := server.GetWorkflowHistory(l.Context(), id, execution, false, 0); iterator.HasNext(); {
			event, err := iterator.Next()
			l.must(err)
			events = append(events, event)
		}
		all, execution = append(all, events), events[len(events)-1].GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
	}
	return all
}

func (l *lab) describe(id string) *client.WorkflowExecutionDescription {
	described, err := l.dial().DescribeWorkflow(l.Context(), id, "")
	l.must(err)
	return described
}

const s3Secret = "the-secret-of-the-bucket"

// A bucket is SeaweedFS behind a gate, which counts the fetches of data and can close.
type bucket struct {
	dataFetches atomic.Int64
	closed      atomic.Bool
}

// useBucket makes a bucket the lab's store.
func (l *lab) useBucket() *bucket {
	l.write("s3.json", `{"identities": [{"name": "evoae", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "evoae", "secretKey": "`+s3Secret+`"}]}]}`)
	sockets, err := os.MkdirTemp("", "weed") // A socket's path must be short.
	l.must(err)
	l.Cleanup(func() { l.must(os.RemoveAll(sockets)) })
	args := []string{
		"server", "-dir=" + l.TempDir(), "-ip=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64",
		"-volume.minFreeSpace=0", "-volume.max=100",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=" + sockets + "/s3", "-filer.localSocket=" + sockets + "/filer",
	}
	ports := l.freePorts(8)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+part+".port="+ports[2*i], "-"+part+".port.grpc="+ports[2*i+1])
	}
	l.start(exec.Command(serverProgram(l, "weed"), args...))
	s3 := &url.URL{Scheme: "http", Host: "127.0.0.1:" + ports[0]}
	l.await("the bucket", func() bool {
		// The filer makes a bucket of any folder that gets a file under /buckets.
		return answers(l.Context(), http.MethodPut, "http://127.0.0.1:"+ports[6]+"/buckets/evoae/ready") == http.StatusCreated &&
			answers(l.Context(), http.MethodGet, s3.String()+"/status") == http.StatusOK
	})

	b, proxy := &bucket{}, httputil.NewSingleHostReverseProxy(s3)
	proxy.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.closed.Load() {
			http.Error(w, "closed", http.StatusForbidden) // The S3 client would sit out a 503 by itself.
			return
		}
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/data/") {
			b.dataFetches.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	l.Cleanup(gate.Close)
	l.store = "s3://evoae/a/prefix?region=us-east-1&use_path_style=true&endpoint=" + gate.URL
	l.env = append(l.env, "AWS_ACCESS_KEY_ID=evoae", "AWS_SECRET_ACCESS_KEY="+s3Secret)
	return b
}

// answers returns the status of a request, or 0.
func answers(ctx context.Context, method, address string) int {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader("ready"))
	if err != nil {
		return 0
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.Body.Close() != nil {
		return 0
	}
	return response.StatusCode
}
