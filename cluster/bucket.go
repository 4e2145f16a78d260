package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/blob/s3blob"
)

// openStore opens a folder or bucket, and tries it. No error repeats an s3:// URL, which
// may hold a secret by mistake.
func openStore(ctx context.Context, location string) (s store, err error) {
	scheme, rest, isURL := strings.Cut(location, "://")
	s.isFolder, s.sync = !isURL || !strings.EqualFold(scheme, s3blob.Scheme), (*os.File).Sync
	switch {
	case location == "":
		err = errors.New("none is given: `store` takes a folder that all machines share, or an s3:// URL")
	case !isURL:
		s.bucket, err = openFolder(location)
	case strings.EqualFold(scheme, fileblob.Scheme):
		s.bucket, err = openFolderURL(rest)
	case !s.isFolder:
		s.bucket, err = openS3(ctx, location)
	default:
		err = errors.New("its URL starts with neither file:// nor s3://")
	}
	if err == nil {
		if _, _, err = s.bucket.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: dataPrefix}); err != nil {
			_ = s.bucket.Close()
		}
	}
	if err != nil {
		return store{}, fmt.Errorf("cannot open the store: %w", err)
	}
	return s, nil
}

// openFolderURL reads file://a/b as the relative path that people mean by it.
func openFolderURL(rest string) (*blob.Bucket, error) {
	rest, _, _ = strings.Cut(rest, "?") // The options that other programs need are always on.
	path, err := url.PathUnescape(rest)
	if err != nil {
		return nil, err
	}
	if after, local := strings.CutPrefix(path, "localhost/"); local {
		path = "/" + after
	}
	if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
		path = drive
	}
	return openFolder(filepath.FromSlash(path))
}

// openFolder keeps temporary files inside, where a rename is atomic.
func openFolder(path string) (*blob.Bucket, error) {
	if path == "" {
		return nil, errors.New("its URL names no folder")
	}
	return fileblob.OpenBucket(path, &fileblob.Options{CreateDir: true, NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
}

// openS3 takes the URL's path as a prefix of all keys.
func openS3(ctx context.Context, location string) (*blob.Bucket, error) {
	if strings.Contains(location, "@") || strings.Contains(location, "%40") {
		return nil, errors.New("its URL holds a name or password: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead")
	}
	address, err := url.Parse(location)
	if err != nil || address.Host == "" {
		return nil, errors.New("its URL is not of the form s3://BUCKET/PREFIX?region=REGION")
	}
	bucket, err := blob.OpenBucket(ctx, location)
	if cause := errors.Unwrap(err); cause != nil {
		return nil, cause // The wrapper adds only the URL.
	} else if err != nil {
		return nil, err
	}
	if prefix := strings.Trim(address.Path, "/"); prefix != "" {
		bucket = blob.PrefixedBucket(bucket, prefix+"/")
	}
	return bucket, nil
}
