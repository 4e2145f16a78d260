//go:build !amd64 || purego

package kernel

func simdFamilies() []*family { return nil }
