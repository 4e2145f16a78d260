package format

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"testing"

	"github.com/evoae/evoae/internal/must"
)

func TestPackedTextMayNotUnpackWithoutEnd(t *testing.T) {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	must.Have(w.Write(bytes.Repeat([]byte("0"), 1<<20)))
	must.Have(0, w.Close())
	for _, allowed := range []bool{false, true} {
		in := must.Have(NewInput("a.gz", bytes.NewReader(bytes.Repeat(member.Bytes(), 3))))
		if in.counter.count = freeUnpackedBytes - 2<<20; allowed { // as if that much had been read
			in.AllowAnyRatio()
		}
		if _, err := io.Copy(io.Discard, in); errors.Is(err, errUnpackRatio) == allowed {
			t.Errorf("with any ratio allowed: %v, the error is %v", allowed, err)
		}
	}
}
