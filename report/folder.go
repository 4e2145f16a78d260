package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/evoae/evoae/internal/atomicfile"
)

// files maps paths within a report's folder to what writes them.
type files map[string]func(io.Writer) error

// writeFolder writes report.html, and its pictures and tables as files. The page's links
// are the record of which files are the report's own, so it is written before them.
func (p *page) writeFolder(dir string) error {
	own, err := StudyFiles(dir)
	if err != nil {
		return err
	}
	contents, err := p.nameFiles().render(dir)
	if err != nil {
		return err
	}
	for path, content := range contents {
		if old, _ := os.ReadFile(path); len(old) > 0 && !slices.Contains(own, path) && !bytes.Equal(old, content.Bytes()) {
			return fmt.Errorf("the report would replace %s, which is no part of an earlier one; move or remove it, and start again: the runs are saved", path)
		}
	}
	for _, path := range own[1:] {
		if contents[path] == nil { // It shows other results.
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	if err := writeFile(own[0], p.write); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(4 * runtime.GOMAXPROCS(0)) // They wait for the disk.
	for path, content := range contents {
		group.Go(func() error {
			return writeFile(path, func(w io.Writer) error { _, err := content.WriteTo(w); return err })
		})
	}
	return group.Wait()
}

// StudyFiles lists what [WriteStudy] may replace in dir: report.html, and the files that it
// links to. It is an error if report.html is some other page.
func StudyFiles(dir string) ([]string, error) {
	paths := []string{filepath.Join(dir, "report.html")}
	old, err := os.ReadFile(paths[0])
	if errors.Is(err, fs.ErrNotExist) {
		return paths, nil
	}
	if len(old) > 0 && (!IsPage(bytes.NewReader(old)) || !bytes.Contains(old, []byte("<dt>Runs</dt>"))) {
		return nil, fmt.Errorf("the study would replace %s, which no study wrote; choose another folder, or remove the file", paths[0])
	}
	for _, link := range regexp.MustCompile(`<a href="((?:figures|tables)/[a-z0-9-]+\.[a-z]+)">`).FindAllSubmatch(old, -1) {
		paths = append(paths, filepath.Join(dir, string(link[1])))
	}
	return paths, err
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

// render returns each file's content under its path in dir.
func (f files) render(dir string) (map[string]*bytes.Buffer, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	contents := map[string]*bytes.Buffer{}
	for name, write := range f {
		content := new(bytes.Buffer)
		contents[filepath.Join(dir, name)] = content
		group.Go(func() error { return write(content) })
	}
	return contents, group.Wait()
}
