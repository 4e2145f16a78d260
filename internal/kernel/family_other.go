//go:build !(amd64 || arm64) || purego

package kernel

func simdFamilies() []*family { return nil }
