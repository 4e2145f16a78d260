package dataset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/evoae/evoae/dataset/internal/format"
	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/cells"
)

// patience is how long a server may send nothing.
const patience = 30 * time.Second

// Get downloads a data set of the Catalog into its Dir, and returns that folder.
// Files that are there already are verified, and fetched again only if wrong.
// If $EVOAE_MIRROR is set, files come from $EVOAE_MIRROR/NAME/ alone.
//
// Progress, which may be nil, hears of each file's bytes; total is -1 if unknown.
func Get(ctx context.Context, name string, progress func(file string, done, total int64)) (string, error) {
	e, ok := findEntry(name)
	if !ok {
		var names []string
		for _, e := range Catalog() {
			names = append(names, e.Name)
		}
		return "", fmt.Errorf("there is no data set %s; there are %s", cells.Quote(name), strings.Join(names, ", "))
	}
	if mirror := os.Getenv("EVOAE_MIRROR"); mirror != "" {
		e.mirrors = []string{strings.TrimRight(mirror, "/") + "/" + e.Name}
	}
	if err := e.get(ctx, progress); err != nil {
		return "", err
	}
	return e.Dir(), nil
}

func (e Entry) get(ctx context.Context, progress func(file string, done, total int64)) error {
	for _, f := range e.files() {
		if f.verifyFile(f.find(e.Dir())) == nil {
			continue
		}
		if err := os.MkdirAll(e.Dir(), 0o750); err != nil {
			return err
		}
		var errs []error
		for _, mirror := range e.mirrors {
			err := f.download(ctx, mirror+"/"+f.name, filepath.Join(e.Dir(), f.name), progress)
			if errs = append(errs, err); err == nil || ctx.Err() != nil {
				break
			}
		}
		if errs[len(errs)-1] != nil {
			return cmp.Or(ctx.Err(), e.offline(errors.Join(errs...)))
		}
	}
	return nil
}

func (e Entry) offline(cause error) error {
	var names []string
	for _, f := range e.files() {
		names = append(names, f.name)
	}
	return fmt.Errorf("cannot download %s: %w\nTo work offline, copy %s from %s/ into %s",
		e.Name, cause, strings.Join(names, ", "), e.mirrors[0], e.Dir())
}

func (f remoteFile) download(ctx context.Context, url, path string, progress func(file string, done, total int64)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no answer for %v", patience)) })
	defer stalled.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %d %s", url, response.StatusCode, http.StatusText(response.StatusCode))
	}
	var done int64
	report := writerFunc(func(p []byte) {
		stalled.Reset(patience)
		if done += int64(len(p)); progress != nil {
			progress(f.name, done, response.ContentLength)
		}
	})
	return atomicfile.Write(path, func(w io.Writer) error {
		return f.verify(url, io.TeeReader(io.LimitReader(response.Body, 2*f.size+format.BufferBytes), io.MultiWriter(w, report)))
	})
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

func (f remoteFile) verifyFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return f.verify(path, file)
}

// verify reads r to its end, and checks its unpacked content.
func (f remoteFile) verify(name string, r io.Reader) error {
	in, err := format.NewInput(name, r)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(in, f.size+1)); err != nil {
		return in.Fail(err)
	}
	if hex.EncodeToString(sum.Sum(nil)) != f.sha256 {
		return fmt.Errorf("%s does not have the expected checksum", name)
	}
	return nil
}
