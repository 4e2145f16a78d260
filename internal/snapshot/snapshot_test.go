package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"slices"
	"testing"
)

func TestTheBytesAreThoseOfEncodingBinary(t *testing.T) {
	count, vector := int64(-3), make([]float32, 2*floatsAtOnce+1)
	for i := range vector {
		vector[i] = float32(i) / 7
	}
	var got, want bytes.Buffer
	if err := errors.Join(Write(&got, vector, &count), binary.Write(&want, binary.LittleEndian, vector), binary.Write(&want, binary.LittleEndian, count)); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Fatal("the bytes differ")
	}
	countBack, vectorBack := int64(0), make([]float32, len(vector))
	if err := Read(&got, vectorBack, &countBack); err != nil || countBack != count || !slices.Equal(vectorBack, vector) {
		t.Errorf("the values read back differ: %v", err)
	}
	if err := Read(io.LimitReader(&want, 100), vectorBack); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a cut gives %v", err)
	}
}

func TestLargeVectorsLeaveNoGarbage(t *testing.T) {
	vector, file := make([]float32, 1<<20), bytes.NewBuffer(make([]byte, 0, 4<<20))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := errors.Join(Write(file, vector), Read(file, vector))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || allocated > 100<<10 {
		t.Errorf("4 MB of state allocated %d bytes: %v", allocated, err)
	}
}
