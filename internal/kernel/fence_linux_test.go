package kernel_test

import (
	"os"
	"syscall"
	"testing"
	"unsafe"
)

// fenced returns n floats that end at an unreadable page, so that assembly which strays crashes.
func fenced(t testing.TB, n int) []float32 {
	t.Helper()
	if os.Getenv("EVOAE_TEST_UNFENCED") != "" { // QEMU faults on the lanes that a mask leaves out
		return make([]float32, n)
	}
	page := syscall.Getpagesize()
	size := (4*n/page + 1) * page
	memory, err := syscall.Mmap(-1, 0, size+page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		err = syscall.Mprotect(memory[size:], syscall.PROT_NONE)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(memory) })
	all := unsafe.Slice((*float32)(unsafe.Pointer(&memory[0])), size/4)
	return all[len(all)-n:]
}
