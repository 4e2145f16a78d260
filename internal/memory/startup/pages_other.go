//go:build !linux

package startup

func preferHugePages(int64) {}
