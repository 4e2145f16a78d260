//go:build !purego

package kernel

// Every arm64 CPU that Go runs on has NEON.
func simdFamilies() []*family { return []*family{newNEON()} }
