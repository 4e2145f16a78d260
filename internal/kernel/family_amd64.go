//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func simdFamilies() (found []*family) {
	x86 := &cpu.X86
	if x86.HasAVX2 && x86.HasFMA && x86.HasBMI1 && x86.HasBMI2 {
		found = append(found, newAVX2())
	}
	if x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasBMI2 {
		avx512 := newAVX512()
		if !x86.HasAVX512BF16 {
			avx512.panelBF16 = nil
		}
		if !x86.HasAVX512VNNI {
			avx512.panelFixed = nil
		}
		found = append(found, avx512)
	}
	return found
}
