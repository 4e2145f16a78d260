package serve_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/must"
	"github.com/evoae/evoae/serve"
)

// begin sends a request to /score up to its body, and returns a function that reads a status.
func begin(t *testing.T, address, headers string) (net.Conn, func() int) {
	connection := must.Get((&net.Dialer{}).DialContext(t.Context(), "tcp", address))(t)
	t.Cleanup(func() { _ = connection.Close() })
	must.Have(fmt.Fprintf(connection, "POST /score HTTP/1.1\r\n%s\r\nContent-Length: %d\r\n\r\n", headers, len(pumpRow)))
	replies := bufio.NewReader(connection)
	return connection, func() int {
		response, err := http.ReadResponse(replies, nil)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		return response.StatusCode
	}
}

func TestOtherMachinesNeedAToken(t *testing.T) {
	h := must.Get(serve.New(classifier(), serve.Options{}))(t)
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := h.Listen(address); !errors.Is(err, serve.ErrNeedsToken) {
			t.Errorf("%s gave the error %v", address, err)
		}
	}
}

func TestWebPagesNeedAToken(t *testing.T) {
	address, _ := start(t, must.Get(serve.New(classifier(), serve.Options{}))(t))
	for headers, want := range map[string]int{
		"Host: " + address: 200, "Host: localhost\r\nOrigin: http://[::1]:3000": 200,
		"Host: page.invalid": 403, "Host: localhost\r\nOrigin: https://page.invalid": 403, "Host: localhost\r\nOrigin: null": 403,
	} {
		connection, status := begin(t, address, headers)
		if must.Have(io.WriteString(connection, pumpRow)); status() != want {
			t.Errorf("%q did not get %d", headers, want)
		}
	}
}

func TestASlowBodyTimesOut(t *testing.T) {
	address, _ := start(t, must.Get(serve.New(classifier(), serve.Options{Timeout: time.Second}))(t))
	if _, status := begin(t, address, "Host: localhost"); status() != http.StatusRequestTimeout {
		t.Error("a body that never came did not get 408")
	}
}

func TestStoppingFinishesRequests(t *testing.T) {
	address, stop := start(t, must.Get(serve.New(classifier(), serve.Options{Timeout: time.Minute}))(t))
	connection, status := begin(t, address, "Host: localhost\r\nExpect: 100-continue")
	if status() != http.StatusContinue {
		t.Fatal("the server did not ask for the body")
	}
	go stop()
	time.Sleep(50 * time.Millisecond)
	if must.Have(io.WriteString(connection, pumpRow)); status() != http.StatusOK {
		t.Error("the request under way was dropped")
	}
}

func TestReloadingDropsNoRequest(t *testing.T) {
	path, told := filepath.Join(t.TempDir(), "m"), make(chan string, 100)
	must.Have(0, detector().Save(path))
	h := must.Get(serve.Load(path, serve.Options{Log: func(message string) { told <- message }}))(t)
	replyOf := func(m *evoae.Model) string {
		return call(must.Have(serve.New(m, serve.Options{})), "POST", "/score", pumpRow).Body.String()
	}
	old, fresh, done := replyOf(detector()), replyOf(classifier()), make(chan struct{})
	var clients sync.WaitGroup
	defer clients.Wait()
	defer close(done)
	clients.Go(func() {
		for tick := time.Tick(time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
			}
			if got := call(h, "POST", "/score", pumpRow).Body.String(); got != old && got != fresh {
				t.Errorf("got %s, which is neither model's answer", got)
			}
		}
	})
	start(t, h)
	await := func(message, want string) {
		for !strings.Contains(<-told, message) { //nolint:revive // it waits
		}
		if got := call(h, "POST", "/score", pumpRow).Body.String(); got != want {
			t.Errorf("after %q: got %s, want %s", message, got, want)
		}
	}
	must.Have(0, os.Truncate(path, 100))
	await("the old model stays", old)
	must.Have(0, errors.Join(os.Remove(path), classifier().Save(path)))
	await("reloaded", fresh)
	if changed, err := h.Reload(); changed || err != nil {
		t.Errorf("an unchanged file gave %v and %v", changed, err)
	}
}
