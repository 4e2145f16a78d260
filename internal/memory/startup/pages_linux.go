package startup

import "golang.org/x/sys/unix"

// preferHugePages asks for huge pages under the next bytes of the heap, which most Linux systems
// give only on request. Faulting small pages in takes up to half of the time of reading a file.
func preferHugePages(bytes int64) {
	// The slice is never touched, so it takes no memory. Once it is collected, the heap reuses its addresses.
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE)
}
