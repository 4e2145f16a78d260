package report

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/internal/must"
)

// layout is what the browser measures of a page.
type layout struct {
	Overflow     float64 `json:"overflow"`     // pixels by which the page is wider than the window
	SmallestText float64 `json:"smallestText"` // in pixels, within the figures
	Clipped      int     `json:"clipped"`      // labels that stick out of their figure
	Scripts      int     `json:"scripts"`
	Figures      int     `json:"figures"`
	FigureText   string  `json:"figureText"`
	TableText    string  `json:"tableText"`
}

const measureLayout = `(() => {
	const all = selector => [...document.querySelectorAll(selector)];
	const labels = all('svg text'), root = document.documentElement;
	const scale = label => Math.hypot(label.getScreenCTM().a, label.getScreenCTM().b);
	const sticksOut = label => {
		const a = label.getBoundingClientRect(), b = label.ownerSVGElement.getBoundingClientRect();
		return a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1;
	};
	return {
		overflow: root.scrollWidth - root.clientWidth,
		smallestText: Math.min(...labels.map(label => parseFloat(getComputedStyle(label).fontSize) * scale(label))),
		clipped: labels.filter(sticksOut).length,
		scripts: all('script').length,
		figures: all('figure svg').length,
		figureText: labels.map(label => label.textContent).join('\n'),
		tableText: all('td').map(cell => cell.textContent).join('\n'),
	};
})()`

// A browser is a headless Chromium that notes console messages and requests.
type browser struct {
	ctx      context.Context
	mu       sync.Mutex
	messages []string
	requests []string
}

func startBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("needs chromium")
	}
	// Containers lack Chromium's sandbox. No name resolves, so nothing can leave the machine.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.Flag("hide-scrollbars", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopAllocator)
	b := &browser{}
	ctx, stop := chromedp.NewContext(allocator, chromedp.WithListener(b.note))
	t.Cleanup(stop)
	b.ctx = ctx
	return b
}

func (b *browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *log.EventEntryAdded:
		b.messages = append(b.messages, e.Entry.Text)
	case *runtime.EventExceptionThrown:
		b.messages = append(b.messages, e.ExceptionDetails.Text)
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, "data:") {
			b.requests = append(b.requests, e.Request.URL)
		}
	}
}

// open loads a file in a window of some width. It returns the console's messages
// and the requests, of which the file's own is one.
func (b *browser) open(t *testing.T, path string, width int64) (l layout, messages, requests []string) {
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(path)}
	if err := chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate(address.String())); err != nil {
		t.Fatal(err)
	}
	l, err := chromedp.Run(b.ctx, chromedp.Evaluate[layout](measureLayout))
	if err != nil {
		t.Fatal(err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	messages, requests, b.messages, b.requests = b.messages, b.requests, nil, nil
	return l, messages, requests
}

func writePage(t *testing.T, page []byte) string {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, page, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestInABrowser(t *testing.T) {
	b := startBrowser(t)
	dir := t.TempDir()
	if err := WriteStudy(dir, sampleResults()); err != nil {
		t.Fatal(err)
	}
	table, digits := sampleTable(t), digitsTable(t)
	_, tablePage := modelPage(t, trained(t, table, evoae.Config{Code: 2, Label: "class"}), table)
	_, imagePage := modelPage(t, trained(t, digits, evoae.Config{Code: 8}), digits)

	for _, c := range []struct {
		name, path string
		figures    int
		names      []string
	}{
		{"study", filepath.Join(dir, "report.html"), 5, []string{scriptName, latexName}},
		{"table model", writePage(t, tablePage), 4, []string{scriptName, latexName}},
		{"image model", writePage(t, imagePage), 6, nil},
	} {
		for _, width := range []int64{360, 1280} {
			l, messages, requests := b.open(t, c.path, width)
			if len(messages) > 0 || len(requests) != 1 || l.Scripts > 0 {
				t.Errorf("%s: console messages %q, requests %q, %d scripts", c.name, messages, requests, l.Scripts)
			}
			if l.Overflow > 0 || l.SmallestText < 10 || l.Clipped > 0 || l.Figures != c.figures {
				t.Errorf("%s at %d px: %v px too wide, text of %.1f px, %d clipped labels, %d figures (want %d)",
					c.name, width, l.Overflow, l.SmallestText, l.Clipped, l.Figures, c.figures)
			}
			for _, name := range c.names {
				if !strings.Contains(l.FigureText, name) || !strings.Contains(l.TableText, name) {
					t.Errorf("%s: %s is not text in both figures and tables", c.name, name)
				}
			}
		}
	}

	t.Run("a point shows its image", func(t *testing.T) {
		const visible = `[...document.querySelectorAll('.tips image')].filter(image => image.getBoundingClientRect().width > 0).length`
		const point = `(() => {
			const circle = document.querySelector('.tips circle');
			circle.scrollIntoView({block: 'center'});
			const box = circle.getBoundingClientRect();
			return [box.x + box.width / 2, box.y + box.height / 2];
		})()`
		b.open(t, writePage(t, imagePage), 1280)
		at, before := must.Have(chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](point))), must.Have(chromedp.Run(b.ctx, chromedp.Evaluate[int](visible)))
		if err := chromedp.Do(b.ctx, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1])); err != nil {
			t.Fatal(err)
		}
		if after := must.Have(chromedp.Run(b.ctx, chromedp.Evaluate[int](visible))); before != 0 || after != 1 {
			t.Errorf("%d images show, and %d under the pointer", before, after)
		}
	})

	t.Run("the browser notices faults", func(t *testing.T) {
		faulty := `<img src="missing.png"><script>throw 1</script><svg><text>a</text></svg>`
		if l, messages, requests := b.open(t, writePage(t, []byte(faulty)), 360); len(messages) == 0 || len(requests) != 2 || l.Scripts != 1 {
			t.Errorf("console messages %q, requests %q, %d scripts", messages, requests, l.Scripts)
		}
	})
}
