package cluster

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/evoae/evoae/internal/atomicfile"
	"github.com/evoae/evoae/internal/memory"
)

// A key names an object of the store, and ends with the SHA-256 of its bytes.
type key string

// Keys arrive in tasks, so they get no dots, backslashes or leading slash with which to leave the store.
var (
	validPrefix = regexp.MustCompile(`^([a-z0-9-]+/)+[a-z0-9-]*$`)
	validKey    = regexp.MustCompile(`^([a-z0-9-]+/)+[a-z0-9-]*[0-9a-f]{64}$`)
)

// A store keeps objects that never change, and checks each as it reads it.
type store struct {
	bucket   *blob.Bucket
	isFolder bool
	// sync makes a folder's file durable. A bucket does that by itself.
	sync func(*os.File) error
}

// transferTimeout ends a transfer that hangs, which a run's heartbeat would otherwise hide forever.
const transferTimeout = time.Hour

var (
	errDamaged = errors.New("is damaged: its bytes do not match the checksum in its name")
	errAbsent  = errors.New("is not in the store: do the study and all workers have the same `store`?")
)

// An outage is a failure of the store itself, which may pass.
type outage struct{ error }

func (o outage) Error() string { return "the store: " + o.error.Error() }

func isOutage(err error) bool {
	_, is := errors.AsType[outage](err)
	return is
}

func keyOf(prefix string, write func(io.Writer) error) (key, error) {
	if !validPrefix.MatchString(prefix) {
		return "", fmt.Errorf("%q is no place in the store", prefix)
	}
	hash := sha256.New()
	err := write(hash)
	return key(prefix + hex.EncodeToString(hash.Sum(nil))), err
}

// put stores what write produces. It calls write twice, first to learn the name, and so
// needs neither a temporary file nor a copy in memory. It replaces a damaged object. Once it
// returns, the object survives a power cut, so what it supersedes may be deleted.
func (s store) put(ctx context.Context, prefix string, write func(io.Writer) error) (key, error) {
	name, err := keyOf(prefix, write)
	if err != nil {
		return "", err
	}
	ctx, abandon := context.WithTimeout(ctx, transferTimeout)
	defer abandon()
	var file *os.File // stays nil in a bucket
	object, err := s.bucket.NewWriter(ctx, string(name), &blob.WriterOptions{
		ContentType: "application/octet-stream",
		BeforeWrite: func(as func(any) bool) error { as(&file); return nil },
	})
	if err != nil {
		return "", outage{err}
	}
	buffered := bufio.NewWriterSize(object, 64<<10)
	if err = cmp.Or(write(buffered), buffered.Flush()); err == nil && file != nil {
		err = s.sync(file)
	}
	if err != nil {
		abandon()
	}
	if err = cmp.Or(err, object.Close()); err != nil {
		return "", outage{err}
	}
	if file != nil {
		atomicfile.SyncFolder(filepath.Dir(file.Name()))
	}
	return name, nil
}

func asJSON(value any) func(io.Writer) error {
	return func(w io.Writer) error { return json.NewEncoder(w).Encode(value) }
}

// get returns an object whole, since none of it can be trusted before its end.
func (s store) get(ctx context.Context, name key) ([]byte, error) {
	if !validKey.MatchString(string(name)) {
		return nil, fmt.Errorf("%q is no name in the store", name)
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	object, err := s.bucket.NewReader(ctx, string(name), nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, fmt.Errorf("%s %w", name, errAbsent)
	} else if err != nil {
		return nil, outage{err}
	}
	defer func() { _ = object.Close() }() // It is only read.
	if err := memory.Check(object.Size()); err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	content := make([]byte, object.Size())
	if _, err := io.ReadFull(object, content); err != nil {
		return nil, outage{err}
	}
	if sum := sha256.Sum256(content); !strings.HasSuffix(string(name), hex.EncodeToString(sum[:])) {
		return nil, fmt.Errorf("%s %w", name, errDamaged)
	}
	return content, nil
}

// list returns the names under a prefix, in order. Some may be of objects that are half written.
func (s store) list(ctx context.Context, prefix string) (names []key, err error) {
	if !validPrefix.MatchString(prefix) {
		return nil, fmt.Errorf("%q is no place in the store", prefix)
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	// A file that vanishes while its folder is walked fails the walk.
	const tries = 5
	for token, failed := blob.FirstPageToken, 0; len(token) > 0; {
		size := 1000 // the most that S3 gives
		if s.isFolder {
			size += len(names) // A folder is walked anew for each page.
		}
		page, next, err := s.bucket.ListPage(ctx, token, size, &blob.ListOptions{Prefix: prefix})
		if gcerrors.Code(err) == gcerrors.NotFound && failed < tries {
			failed++
			continue
		} else if err != nil {
			return nil, outage{err}
		}
		for _, object := range page {
			names = append(names, key(object.Key))
		}
		token = next
	}
	return names, nil
}

func (name key) isWhole() bool { return validKey.MatchString(string(name)) }

// remove deletes an object that list has named.
func (s store) remove(ctx context.Context, name key) error {
	if err := s.bucket.Delete(ctx, string(name)); err != nil && gcerrors.Code(err) != gcerrors.NotFound {
		return outage{err}
	}
	return nil
}
