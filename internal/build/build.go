// Package build tells which evoae the running program holds.
package build

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync"
)

// Unstamped is the version of a program built outside both git and the module cache.
const Unstamped = "(devel)"

// Version is that of evoae, be it the program or one of its libraries. The Go tool
// stamps it from the tag or commit, with "+dirty" if files had changed.
func Version() string { return version() }

var version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if strings.HasPrefix(module.Path+"/", "github.com/evoae/evoae/") && module.Replace == nil {
				return cmp.Or(module.Version, Unstamped)
			}
		}
	}
	return Unstamped
})

// Checksum is the SHA-256 of the running program's file.
func Checksum() (string, error) { return checksum() }

var checksum = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, program)
	return hex.EncodeToString(hash.Sum(nil)), cmp.Or(err, program.Close())
})
