package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/opaque"
)

// A Reader streams tables in chunks, in constant memory unless they are transposed.
type Reader struct {
	options Options
	plan    *plan
	paths   []string // not yet opened
	labels  *labelFile

	unseen map[string]bool // columns whose new values have been noted

	source     *source
	rest       *cells.Block // of the block being handed out
	sourceRows int          // handed out from source
	rows       int          // handed out in all
	noted      int          // remarks of source handed out
	answered   bool         // source has yielded a chunk
}

// Open starts to read the files one after another. Set options.Schema, so that
// the chunks suit it.
func Open(paths []string, options Options) (*Reader, error) {
	p, err := newPlan(paths, options)
	if err != nil {
		return nil, err
	}
	p.request.Streaming = true
	r := &Reader{options: options, plan: p, paths: p.paths, unseen: map[string]bool{}}
	if options.Labels != "" {
		if r.labels, err = readLabels(options); err != nil {
			return nil, err
		}
	}
	if err := r.openNext(); err != nil {
		return nil, err
	}
	r.source.Table.Remarks = append(p.notes, r.source.Table.Remarks...)
	return r, nil
}

func (r *Reader) openNext() (err error) {
	s, err := r.plan.openStreaming(r.paths[0])
	r.paths, r.sourceRows, r.noted, r.answered = r.paths[1:], 0, 0, false
	if err != nil {
		return err
	}
	r.source = &s
	if err = cmp.Or(r.options.checkImage(&s.Table, r.plan.request.Image), r.options.markColumns(&s.Table)); err != nil {
		_ = r.Close()
	}
	return err
}

func (p *plan) openStreaming(path string) (source, error) {
	if !p.request.Transposed {
		return open(path, p.stdin, p.request)
	}
	p.held = 0
	g, err := p.readWhole(path)
	if err != nil {
		return source{}, err
	}
	return replay(g), nil
}

// Next returns the next rows, or io.EOF after the last. From a pipe it returns
// those that have arrived, without waiting for more. A file of only a header
// yields one chunk without rows. Each note comes with one chunk.
func (r *Reader) Next() (*feature.Table, error) {
	for r.source != nil {
		if r.rest != nil && r.rest.Rows > 0 {
			return r.chunk()
		}
		var err error
		if r.rest, err = r.source.Next(); err == nil {
			continue
		}
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
		if !r.answered || r.noted < len(r.source.Table.Remarks) {
			r.rest = &cells.Block{}
			return r.chunk()
		}
		name := r.source.Table.Name
		r.source.Close()
		r.source = nil
		if len(r.paths) > 0 {
			err = r.openNext()
		} else if r.labels != nil {
			err = r.labels.checkEnd(r.rows, name)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

func (r *Reader) chunk() (*feature.Table, error) {
	g := r.source.Table
	width := len(g.Header)
	if r.options.Schema != nil {
		width = max(width, r.options.Schema.Width())
	}
	// Narrow rows still make wide codes, and wide rows are best multiplied many at a time.
	const fewestRows, mostRows = 16, 1 << 15
	n := min(r.rest.Rows, mostRows, max(4*format.ChunkRows(width), fewestRows))
	g.Append(r.rest.Slice(0, n, len(g.Header)))
	r.rest = r.rest.Slice(n, r.rest.Rows, len(g.Header))
	g.Remarks, r.noted = g.Remarks[r.noted:], len(g.Remarks)
	if g.SideLabels != nil {
		g.SideLabels = g.SideLabels[r.sourceRows:][:n]
	}
	if g.SidePaths != nil {
		g.SidePaths = g.SidePaths[r.sourceRows:][:n]
	}
	if r.labels != nil {
		if r.rows+n > len(r.labels.values) {
			return nil, fmt.Errorf("%s has more rows than the %d labels in %s", g.Name, len(r.labels.values), r.labels.name)
		}
		g.SideLabels = r.labels.values[r.rows:][:n]
	}
	if schema := r.options.Schema; schema != nil {
		g.Remarks = slices.Concat(g.Remarks, schema.Unseen(opaque.New[feature.Table](g), r.unseen))
	}
	r.sourceRows, r.rows, r.answered = r.sourceRows+n, r.rows+n, true
	return opaque.New[feature.Table](g), nil
}

// Fault returns why a row that [Options.KeepBadRows] kept could not be read, or nil for any other row.
func Fault(t *feature.Table, row int) error { return opaque.Open(t).Fault(row) }

// Done returns about what share of the input has been read, or -1 if that is unknown.
func (r *Reader) Done() float64 {
	share := 1.0
	if r.source != nil {
		if share = r.source.share(r.sourceRows); share < 0 {
			return share
		}
	}
	files := len(r.plan.paths)
	return (float64(files-len(r.paths)-1) + share) / float64(files)
}

// Close releases the file being read.
func (r *Reader) Close() error {
	if r.source != nil {
		r.source.Close()
	}
	r.source, r.paths = nil, nil
	return nil
}
