package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// FormatVersion is the version of the files that this package writes, and the
// newest that it reads.
const FormatVersion = 2

const (
	formatName  = "evoae"
	metadataKey = "__metadata__"
	lengthBytes = 8
	// maxHeaderBytes is the limit that the safetensors format sets.
	maxHeaderBytes = 100_000_000
)

// The kinds of files that cannot be read.
var (
	ErrNotModel = errors.New("not an evoae model")
	ErrDamaged  = errors.New("the model file is damaged")
	ErrNewer    = errors.New("the model file needs a newer evoae")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// blankChecksum stands in the header while the file's checksum is computed.
var blankChecksum = "sha256:" + strings.Repeat("0", 2*sha256.Size)

// An archive is a safetensors file that carries the format's name, version and checksum.
type archive struct {
	metadata map[string]string
	tensors  map[string]*tensor
}

type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
	data    []byte
}

func (a *archive) writeTo(w io.Writer) (int64, error) {
	// Floats come before bytes, so that they stay aligned.
	names := slices.Sorted(maps.Keys(a.tensors))
	slices.SortStableFunc(names, func(x, y string) int { return strings.Compare(a.tensors[x].Type, a.tensors[y].Type) })
	a.metadata["format"], a.metadata["version"], a.metadata["checksum"] = formatName, strconv.Itoa(FormatVersion), blankChecksum
	entries, parts, end := map[string]any{metadataKey: a.metadata}, [][]byte{nil}, int64(0)
	for _, name := range names {
		t := a.tensors[name]
		t.Offsets = [2]int64{end, end + int64(len(t.data))}
		entries[name], parts, end = t, append(parts, t.data), t.Offsets[1]
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return 0, err
	}
	header = append(header, bytes.Repeat([]byte{' '}, -len(header)&7)...)
	if len(header) > maxHeaderBytes {
		return 0, fmt.Errorf("the model's description takes %d bytes; a file holds %d", len(header), maxHeaderBytes)
	}
	parts[0] = append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	parts[0] = replaceChecksum(parts[0], blankChecksum, checksum(parts...))

	var written int64
	for _, part := range parts {
		n, err := w.Write(part)
		if written += int64(n); err != nil {
			return written, err
		}
	}
	return written, nil
}

func checksum(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

// replaceChecksum changes header in place. It cannot hit a user's text, whose quotes are escaped there.
func replaceChecksum(header []byte, from, to string) []byte {
	const key = `"checksum":"`
	if at := bytes.Index(header, []byte(key+from)); at >= 0 && len(from) == len(to) {
		copy(header[at+len(key):], to)
	}
	return header
}

// readArchive takes memory only for bytes that have arrived, whatever the header claims.
func readArchive(r io.Reader) (*archive, error) {
	head, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	a, size, err := parseHeader(head[lengthBytes:])
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, size+1))
	switch {
	case err != nil:
		return nil, err
	case int64(len(data)) < size:
		return nil, damaged("it is cut short, with %d of the %d bytes of weights that its header lists", len(data), size)
	case int64(len(data)) > size:
		return nil, damaged("other bytes follow its end")
	case checksum(replaceChecksum(head, a.metadata["checksum"], blankChecksum), data) != a.metadata["checksum"]:
		return nil, damaged("its checksum does not match")
	}
	for _, t := range a.tensors {
		t.data = data[t.Offsets[0]:t.Offsets[1]]
	}
	return a, nil
}

// readHeader returns the header with the length before it.
func readHeader(r io.Reader) ([]byte, error) {
	head, err := io.ReadAll(io.LimitReader(r, lengthBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(head) == 0:
		return nil, fmt.Errorf("%w: the file is empty", ErrNotModel)
	case len(head) <= lengthBytes || head[lengthBytes] != '{':
		return nil, ErrNotModel
	}
	size := binary.LittleEndian.Uint64(head)
	if size == 0 || size > maxHeaderBytes {
		return nil, fmt.Errorf("%w, or a damaged one: it claims a header of %d bytes", ErrNotModel, size)
	}
	rest, err := io.ReadAll(io.LimitReader(r, int64(size-1)))
	if err == nil && uint64(len(rest)) < size-1 {
		err = damaged("it is cut short, with %d of the %d bytes of its header", 1+len(rest), size)
	}
	return append(head, rest...), err
}

// parseHeader also returns the number of bytes that the tensors take.
func parseHeader(header []byte) (a *archive, size int64, err error) {
	a = &archive{tensors: map[string]*tensor{}}
	entries, err := a.splitHeader(header)
	if err != nil {
		return nil, 0, damaged("its header does not parse: %v", err)
	}
	if a.metadata["format"] != formatName {
		return nil, 0, fmt.Errorf("%w, though it is a safetensors file", ErrNotModel)
	}
	switch version, err := strconv.Atoi(a.metadata["version"]); {
	case err != nil || version < 1:
		return nil, 0, damaged("it has no format version")
	case version > FormatVersion:
		return nil, 0, fmt.Errorf("%w: it has format version %d, and this release reads up to %d", ErrNewer, version, FormatVersion)
	}
	var total int64
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		t := &tensor{}
		if json.Unmarshal(entries[name], t) != nil || t.Offsets[0] < 0 || t.Offsets[0] > t.Offsets[1] || t.Offsets[1] > math.MaxInt64>>16 {
			return nil, 0, damaged("the entry for tensor %q makes no sense", name)
		}
		a.tensors[name], size, total = t, max(size, t.Offsets[1]), total+t.Offsets[1]-t.Offsets[0]
		if total > math.MaxInt64>>1 {
			break
		}
	}
	if total != size {
		return nil, 0, damaged("its tensors overlap or leave holes")
	}
	return a, size, nil
}

// splitHeader sets the metadata, which is most of the header and so is scanned only once, and returns the other entries.
func (a *archive) splitHeader(header []byte) (map[string]json.RawMessage, error) {
	entries, decoder := map[string]json.RawMessage{}, json.NewDecoder(bytes.NewReader(header))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key json.Token
		var entry json.RawMessage
		if key, err = decoder.Token(); key == metadataKey {
			err = decoder.Decode(&a.metadata)
			if _, foreign := errors.AsType[*json.UnmarshalTypeError](err); foreign {
				a.metadata, err = nil, nil
			}
		} else if err == nil {
			err = decoder.Decode(&entry)
			entries[fmt.Sprint(key)] = entry
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return entries, err
}
