package serve

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// ErrNeedsToken is the error of listening beyond the loopback interface without [Options.Token].
var ErrNeedsToken = errors.New("other machines could reach this address, so it needs a token")

// Listen opens a TCP address such as "localhost:8080" for [Handler.Serve]. Port 0 takes a free one.
func (h *Handler) Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err == nil {
		err = h.checkAddress(resolved)
	}
	if err != nil {
		return nil, err
	}
	return net.ListenTCP("tcp", resolved)
}

func (h *Handler) checkAddress(address net.Addr) error {
	if tcp, ok := address.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() && h.options.Token == "" {
		return ErrNeedsToken
	}
	return nil
}

// Serve answers a listener's requests, and follows the model file of [Load]. When ctx
// ends it closes the listener, finishes the requests under way and returns nil.
func (h *Handler) Serve(ctx context.Context, listener net.Listener) error {
	if err := h.checkAddress(listener.Addr()); err != nil {
		return errors.Join(err, listener.Close())
	}
	timeout := h.options.Timeout
	server := &http.Server{
		Handler: h, ReadTimeout: timeout, WriteTimeout: 2 * timeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: smallBytes,
		ErrorLog: log.New(logWriter(h.options.Log), "", 0),
	}
	if h.options.Token == "" {
		server.Handler = localOnly(h)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if h.file != nil {
		go h.reloadUntilDone(ctx)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*timeout)
	defer cancel()
	_ = server.Shutdown(grace) // a request that is left is past its own limits
	return server.Close()
}

// localOnly keeps out web pages, which a browser lets post to loopback, or read from it under a name of their own.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); !isLocal(r.Host) || origin != "" && !isLocalOrigin(origin) {
			writeError(w, refuse(http.StatusForbidden, "without a token, the headers Host and Origin must name localhost or a loopback address"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLocalOrigin(origin string) bool {
	parsed, err := url.Parse(origin)
	return err == nil && parsed.Path == "" && isLocal(parsed.Host)
}

func isLocal(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return host == "" || strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

type logWriter func(string)

func (w logWriter) Write(line []byte) (int, error) {
	w(strings.TrimSpace(string(line)))
	return len(line), nil
}
