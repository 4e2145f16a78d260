// Package report shows a study or a model as one HTML page that works offline
// and holds no script.
package report

import (
	"bytes"
	_ "embed" // the page's template
	"html/template"
	"io"
	"strings"

	"github.com/evoae/evoae/report/internal/figure"
	"github.com/evoae/evoae/study"
)

//go:embed page.html
var pageTemplate string

// IsPage reports whether a file is a page that this package wrote, and so may be replaced by one.
func IsPage(content io.Reader) bool {
	head, _, _ := strings.Cut(strings.ReplaceAll(pageTemplate, "\r", ""), "<title>")
	start, _ := io.ReadAll(io.LimitReader(content, 2*int64(len(head))))
	return bytes.HasPrefix(bytes.ReplaceAll(start, []byte("\r"), nil), []byte(head))
}

// A page is what both reports have in common.
type page struct {
	Title    string
	Facts    []fact
	Findings []string
	Sections []section
	Footer   string
	// Links says that each picture and table also lies in files beside the page.
	Links bool
}

type fact struct{ Name, Value string }

type section struct {
	Title, Note string
	Points      []string // a list below the note
	Pictures    []picture
	Tables      []table
}

type picture struct {
	Name, Title, Note string
	Figure            figure.Figure
}

type table study.Table

// add appends a section, unless it has nothing to show.
func (p *page) add(s section) {
	if len(s.Pictures)+len(s.Tables) > 0 {
		p.Sections = append(p.Sections, s)
	}
}

func (p *page) write(w io.Writer) error {
	t, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// SVG returns the picture as an element of the page.
func (p picture) SVG() (template.HTML, error) {
	var svg bytes.Buffer
	if err := p.Figure.WriteSVG(&svg); err != nil {
		return "", err
	}
	_, element, _ := bytes.Cut(svg.Bytes(), []byte("<svg"))
	return template.HTML("<svg" + string(element)), nil // the figure has escaped its labels
}
