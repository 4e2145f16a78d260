// Command _asm generates the SIMD families of package kernel. It is a module of
// its own so that its dependencies never reach a program that imports evoae.
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
)

const generator = "internal/kernel/_asm"

var targets = []struct {
	arch     string
	generate func(family) (family, []byte, error)
	family
}{
	{"amd64", generateX86, family{name: "avx2", suffix: "AVX2", lanes: 8, registers: 16, panelVectors: 2, window: 8}},
	{"amd64", generateX86, family{name: "avx512", suffix: "AVX512", lanes: 16, registers: 32, panelVectors: 4, window: 16}},
	{"arm64", generateNEON, family{name: "neon", suffix: "NEON", lanes: 4, registers: 32, panelVectors: 4, window: 256}},
}

func main() {
	dir := flag.String("dir", "..", "the kernel package's folder")
	flag.Parse()
	for _, target := range targets {
		generated, assembly, err := target.generate(target.family)
		if err != nil {
			log.Fatal(err)
		}
		source, err := generated.goSource()
		base := filepath.Join(*dir, target.name+"_"+target.arch)
		if err = errors.Join(err, os.WriteFile(base+".s", assembly, 0o666), os.WriteFile(base+".go", source, 0o666)); err != nil {
			log.Fatal(err)
		}
	}
}
