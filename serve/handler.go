// Package serve answers HTTP requests with a model.
//
// POST /score, /encode, /predict, /fill and /reconstruct take one JSON object keyed
// by column, or an array of them, and answer in the same shape with the columns of
// the command of that name. GET /healthz says that it is up, and GET /metrics
// speaks to Prometheus.
package serve

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/cells/jsonrows"
)

// The defaults of [Options].
const (
	DefaultMaxBody = 8 << 20
	DefaultTimeout = 10 * time.Second
)

// Options adjust a [Handler]. The zero value works.
type Options struct {
	// Token, if set, must come as "Authorization: Bearer TOKEN" with every request but /healthz.
	Token string
	// Score adjusts /score.
	Score evoae.ScoreOptions
	// MaxBody limits a request's bytes, to at most 1 GiB.
	MaxBody int64
	// Timeout limits the time for reading a request and working out its answer. Writing that gets as long again.
	Timeout time.Duration
	// MaxGroups limits the groups whose past a series model remembers, as in [evoae.StreamOptions].
	MaxGroups int
	// Log, if set, is told of reloads and of the server's own troubles.
	Log func(message string)
}

// A Handler is an [http.Handler] for a model. It is safe for concurrent use.
type Handler struct {
	options Options
	token   [sha256.Size]byte
	service atomic.Pointer[service]
	file    *modelFile    // nil unless the model came from Load
	large   chan struct{} // holds a value for each large request at work
	metrics *metrics
}

// New returns a handler for a model.
func New(model *evoae.Model, options Options) (*Handler, error) {
	if options.MaxBody < 0 || options.MaxBody > 1<<30 || options.Timeout < 0 || options.MaxGroups < 0 {
		return nil, errors.New("a limit is negative, or that of the body is above 1 GiB")
	}
	options.MaxBody, options.Timeout = cmp.Or(options.MaxBody, DefaultMaxBody), cmp.Or(options.Timeout, DefaultTimeout)
	if options.Log == nil {
		options.Log = func(string) {}
	}
	h := &Handler{options: options, token: sha256.Sum256([]byte(options.Token)), large: make(chan struct{}, largeRequests), metrics: newMetrics()}
	if err := h.SetModel(model); err != nil {
		return nil, err
	}
	return h, nil
}

// SetModel makes later requests use another model, while those under way finish with
// the old one. A series model starts without a past. After an error the old model stays.
func (h *Handler) SetModel(model *evoae.Model) error {
	s, err := newService(model, h.options, h.metrics)
	if err == nil {
		h.service.Store(s)
		h.metrics.loaded.SetToCurrentTime()
	}
	return err
}

// ServeHTTP answers a request. An error's body is {"error": "what is wrong"}.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began, status := time.Now(), http.StatusOK
	if err := h.route(w, r, began.Add(h.options.Timeout)); err != nil {
		status = writeError(w, err)
	}
	h.metrics.observe(r.URL.Path, status, time.Since(began))
}

func (h *Handler) route(w http.ResponseWriter, r *http.Request, deadline time.Time) error {
	path := r.URL.Path
	if path != "/healthz" && !h.admits(r) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return refuse(http.StatusUnauthorized, `the token is missing or wrong; send the header "Authorization: Bearer TOKEN"`)
	}
	s := h.service.Load()
	answer, posted := s.answers[path]
	switch {
	case posted && r.Method == http.MethodPost:
		return h.post(w, r, s, answer, deadline)
	case posted:
		w.Header().Set("Allow", "POST")
		return refuse(http.StatusMethodNotAllowed, "%s takes POST", path)
	case path != "/healthz" && path != "/metrics":
		return refuse(http.StatusNotFound, "there is no such path; there are POST %s, and GET /healthz, /metrics", strings.Join(postPaths, ", "))
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		return refuse(http.StatusMethodNotAllowed, "%s takes GET", path)
	case path == "/metrics":
		h.metrics.ServeHTTP(w, r)
	default:
		writeJSON(w, http.StatusOK, []byte(`{"status":"ok"}`))
	}
	return nil
}

// admits compares hashes, so that its time tells nothing of the token or its length.
func (h *Handler) admits(r *http.Request) bool {
	if h.options.Token == "" {
		return true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], h.token[:]) == 1
}

// A refusal is an error with its HTTP status.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

// writeError returns the status. An error without one is the model's, which only bad rows cause.
func writeError(w http.ResponseWriter, err error) int {
	r, _ := errors.AsType[refusal](err)
	status := cmp.Or(r.status, http.StatusUnprocessableEntity)
	writeJSON(w, status, append(jsonrows.AppendString([]byte(`{"error":`), err.Error()), '}'))
	return status
}

var jsonType = []string{"application/json"}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // a client that has left needs no answer
}
