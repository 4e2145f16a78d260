package serve

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/cells/jsonrows"
	"github.com/evoae/evoae/internal/opaque"
)

// Only so many requests above smallBytes are read at once, which bounds the memory.
// Small ones never wait for them.
const (
	smallBytes    = 64 << 10
	largeRequests = 4
)

// A workspace is the memory of one request.
type workspace struct {
	body  bytes.Buffer
	batch jsonrows.Batch
	reply []byte

	// The next request most likely has the same columns.
	header  []string
	encoder jsonrows.Encoder
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func (h *Handler) post(w http.ResponseWriter, r *http.Request, s *service, answer answer, deadline time.Time) error {
	h.setDeadlines(w, r, deadline)
	if r.ContentLength > h.options.MaxBody {
		return h.bodyError(&http.MaxBytesError{})
	}
	space, body := workspaces.Get().(*workspace), http.MaxBytesReader(w, r.Body, h.options.MaxBody)
	space.body.Reset()
	_, err := io.CopyN(&space.body, body, smallBytes)
	if err != nil {
		defer workspaces.Put(space)
	} else {
		select {
		case h.large <- struct{}{}:
			defer func() { <-h.large }()
		case <-time.After(time.Until(deadline)):
			return refuse(http.StatusTooManyRequests, "too many large requests are at work; try again")
		}
		_, err = space.body.ReadFrom(body)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return h.bodyError(err)
	}
	many := jsonrows.IsArray(space.body.Bytes())
	rows, err := space.parse(s, many, r.URL.Path == "/fill", h.options.MaxBody)
	if err == nil {
		err = space.answer(s, rows, many, answer, deadline)
	}
	if err == nil {
		h.metrics.paths[r.URL.Path].rows.Add(float64(rows.Len()))
		writeJSON(w, http.StatusOK, space.reply)
	}
	return err
}

// setDeadlines limits the connection, unless its server has done so, as that of [Handler.Serve] has.
func (h *Handler) setDeadlines(w http.ResponseWriter, r *http.Request, deadline time.Time) {
	timeout := h.options.Timeout
	if s, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && s.ReadTimeout == timeout && s.WriteTimeout == 2*timeout {
		return
	}
	// These fail where the writer has no connection, and then nothing can stall.
	connection := http.NewResponseController(w)
	_, _ = connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline.Add(timeout))
}

func (h *Handler) bodyError(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the body is longer than %d bytes, which is the limit; send fewer rows", h.options.MaxBody)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "the body did not arrive within %v, which is the limit", h.options.Timeout)
	}
	return refuse(http.StatusBadRequest, "the body is cut short or damaged")
}

// parse turns the body into a table.
func (space *workspace) parse(s *service, many, keepSpelling bool, maxBody int64) (*feature.Table, error) {
	batch := &space.batch
	if err := batch.Replace(space.body.Bytes(), many); err != nil {
		return nil, refusal{err, http.StatusBadRequest}
	}
	// Objects with the same keys take at least two bytes a cell.
	if int64(batch.Rows())*int64(max(len(batch.Header), 1)) > min(maxBody, 8*int64(space.body.Len())) {
		return nil, refuse(http.StatusUnprocessableEntity, "the rows have too few keys in common")
	}
	if batch.Rows() > 1 {
		if row, column := batch.Lacking(s.needed(batch.Header)); row >= 0 {
			return nil, refuse(http.StatusUnprocessableEntity, "row %d lacks the column %s, which the model needs; null is a gap", row+1, cells.Quote(batch.Header[column]))
		}
	}
	spelt := make([]bool, len(batch.Header))
	for _, column := range found(s.spelt, batch.Header) {
		spelt[column] = true
	}
	g := cells.Grid{Name: "the request", Header: batch.Header, HasNames: true, Types: batch.Types()}
	g.Append(batch.Block(func(column int) bool { return keepSpelling || spelt[column] }))
	return opaque.New[feature.Table](g), nil
}

// answer sets the reply. It looks at the clock between slices of the rows, unless they must be taken all or none.
func (space *workspace) answer(s *service, rows *feature.Table, many bool, answer answer, deadline time.Time) error {
	step := 1024
	if s.ordered {
		step = rows.Len()
	}
	reply := space.reply[:0]
	if many {
		reply = append(reply, '[')
	}
	for from := 0; from < rows.Len(); from += step {
		if from > 0 && time.Now().After(deadline) {
			return refuse(http.StatusRequestEntityTooLarge, "only %s were done within the time limit; send fewer", cells.Counted(from, "row"))
		}
		some := rows
		if rows.Len() > step {
			some = rows.Slice(from, min(from+step, rows.Len()))
		}
		tables, err := answer(some)
		if err != nil {
			return err
		}
		var header []string
		parts := make([]*cells.Grid, len(tables))
		for i, t := range tables {
			parts[i], header = opaque.Open(t), append(header, opaque.Open(t).Header...)
		}
		if !slices.Equal(header, space.header) {
			space.header, space.encoder = header, jsonrows.NewEncoder(header)
		}
		for row := range parts[0].Len() {
			if from+row > 0 {
				reply = append(reply, ',')
			}
			reply = space.encoder.AppendRow(reply, parts, row)
		}
	}
	if many {
		reply = append(reply, ']')
	}
	space.reply = reply
	return nil
}
