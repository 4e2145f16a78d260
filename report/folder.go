package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/evoae/evoae/internal/atomicfile"
)

// files maps paths within a report's folder to what writes them.
type files map[string]func(io.Writer) error

// writeFolder writes report.html, and its pictures and tables as files.
func (p *page) writeFolder(dir string) error {
	parts := p.nameFiles()
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name, write := range parts {
		group.Go(func() error { return writeFile(filepath.Join(dir, name), write) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := removeStale(dir, parts); err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, "report.html"), p.write)
}

func writeFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, write)
}

// nameFiles makes the name of each picture and table a safe and unique file name.
func (p *page) nameFiles() files {
	parts := files{}
	for _, s := range p.Sections {
		for i := range s.Pictures {
			f := &s.Pictures[i]
			f.Name = parts.add("figures/", f.Name, files{".svg": f.Figure.WriteSVG, ".png": f.Figure.WritePNG})
		}
		for i := range s.Tables {
			t := &s.Tables[i]
			t.Name = parts.add("tables/", t.Name, files{".csv": t.writeCSV, ".md": t.writeMarkdown, ".tex": t.writeLaTeX})
		}
	}
	return parts
}

// add enters a file for each of the formats, and returns the name that they share.
func (f files) add(folder, wish string, formats files) string {
	const longest = 80
	words := strings.FieldsFunc(strings.ToLower(wish), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	base := strings.Join(words, "-")
	base = cmp.Or(base[:min(len(base), longest)], "untitled")
	name := base
	for extension, write := range formats {
		for n := 2; f[folder+name+extension] != nil; n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		f[folder+name+extension] = write
	}
	return name
}

// removeStale removes the files that the last report in dir linked to and the
// new one lacks, since they show other results. It leaves all else alone.
func removeStale(dir string, current files) error {
	old, err := os.ReadFile(filepath.Join(dir, "report.html"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, link := range regexp.MustCompile(`<a href="((?:figures|tables)/[a-z0-9-]+\.[a-z]+)">`).FindAllSubmatch(old, -1) {
		if name := string(link[1]); current[name] == nil {
			if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
