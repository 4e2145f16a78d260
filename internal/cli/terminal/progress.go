package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/vbauerster/cupwriter"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

const (
	refreshInterval = 100 * time.Millisecond
	// Plain lines come at doubling intervals, so that a day's log stays short.
	firstLineInterval = 2 * time.Second
	lastLineInterval  = 5 * time.Minute
	// warmUp is how long work must run before its pace says anything.
	warmUp      = 300 * time.Millisecond
	shortestBar = 8
	longestBar  = 30
)

// Progress shows how far a long job has come: as a bar on a terminal, and as
// occasional plain lines elsewhere. Whole lines written to the same stream
// meanwhile appear above the bar. It is safe for concurrent use.
type Progress struct {
	out   io.Writer
	title string
	now   func() time.Time
	stop  func()

	mu       sync.Mutex
	fraction float64
	status   string
	updated  time.Time
	// The pace is measured from older, which lies a quarter to a half of the way from the
	// first update. So it forgets the leap with which a resumed job begins.
	first        time.Time
	older, newer mark
	nextLine     time.Time // zero while a bar is shown
	lineInterval time.Duration
}

type mark struct {
	at       time.Time
	fraction float64
}

// StartProgress starts a display on out. Defer its Stop.
func StartProgress(out io.Writer, title string) *Progress {
	p := &Progress{out: out, title: Text(title), now: time.Now, stop: func() {}}
	if s := screen(out); s != nil {
		p.stop = sync.OnceFunc(p.showBar(s))
	} else {
		p.lineInterval = firstLineInterval
		p.nextLine = p.now().Add(p.lineInterval)
	}
	return p
}

// Due reports whether an update now could be seen. A hot loop asks it first,
// to save formatting a status thousands of times a second.
func (p *Progress) Due() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.now().Sub(p.updated) >= refreshInterval/2
}

// Update sets the share of the job that is done, from 0 to 1, and a few words
// on its state. A negative share means that the end is not known.
func (p *Progress) Update(fraction float64, status string) {
	if line := p.record(fraction, status); line != "" {
		_, _ = fmt.Fprintln(p.out, line)
	}
}

// record returns a plain line if one is due.
func (p *Progress) record(fraction float64, status string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fraction, p.status, p.updated = min(fraction, 1), Text(status), p.now()
	if here := (mark{p.updated, p.fraction}); p.first.IsZero() {
		p.first, p.older, p.newer = here.at, here, here
	} else if here.at.Sub(p.newer.at) >= max(warmUp, p.newer.at.Sub(p.first)) {
		p.older, p.newer = p.newer, here
	}
	if p.nextLine.IsZero() || p.updated.Before(p.nextLine) {
		return ""
	}
	p.lineInterval = min(2*p.lineInterval, lastLineInterval)
	p.nextLine = p.updated.Add(p.lineInterval)
	return p.title + ": " + strings.Join(p.facts(), ", ")
}

// Stop removes the bar. It may be called more than once.
func (p *Progress) Stop() { p.stop() }

func (p *Progress) facts() []string {
	var facts []string
	if p.fraction >= 0 {
		facts = append(facts, fmt.Sprintf("%d%%", int(100*p.fraction)))
	}
	if elapsed := p.updated.Sub(p.older.at); p.fraction > p.older.fraction && p.fraction < 1 && elapsed >= warmUp {
		left := time.Duration(float64(elapsed) * (1 - p.fraction) / (p.fraction - p.older.fraction))
		facts = append(facts, max(left, time.Second).Round(time.Second).String()+" left")
	}
	if p.status != "" {
		facts = append(facts, p.status)
	}
	return facts
}

func (p *Progress) showBar(s *Stream) (stop func()) {
	container := mpb.New(mpb.WithConsoleWriter(console{cupwriter.New(s.file, false), s.file}), mpb.WithRefreshRate(refreshInterval))
	bar, err := container.Add(0, mpb.BarFillerFunc(func(w io.Writer, state decor.Statistics) error {
		_, err := io.WriteString(w, p.barLine(state.AvailableWidth-1))
		return err
	}), mpb.BarFillerTrim())
	if err != nil {
		container.Shutdown()
		return func() {}
	}
	restore := s.redirect(harmless(container))
	return func() {
		restore()
		bar.Abort(true)
		container.Wait()
	}
}

// console redraws from the start of the line, wherever the echo of ^C has left the cursor.
type console struct {
	*cupwriter.Writer
	screen io.Writer
}

func (c console) Flush(lines int) error {
	_, _ = io.WriteString(c.screen, "\r")
	return c.Writer.Flush(lines)
}

// barLine keeps the bar's length fixed for a given width, so that it does not
// jump as the status changes.
func (p *Progress) barLine(width int) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	line := p.title + " "
	if p.fraction >= 0 {
		cells := min(max(width/5, shortestBar), longestBar)
		done := int(p.fraction * float64(cells))
		line += strings.Repeat("█", done) + strings.Repeat("░", cells-done) + " "
	}
	return runewidth.Truncate(line+strings.Join(p.facts(), ", "), width, "…")
}
