// Package kernel holds every hot loop: matrix products, activations, losses,
// random vectors and optimiser updates.
//
// Each loop exists once in plain Go, which is also its specification, and once
// as a formula from which _asm generates the SIMD families. The family is
// chosen at start-up; EVOAE_KERNEL forces one, and the purego build tag leaves
// the assembly out.
//
// Within a family, a value's result never depends on its position in a slice,
// on the other rows of a matrix, or on the number of threads. Slices of
// mismatched lengths are the caller's bug, and panic.
package kernel

//go:generate go run -C _asm . -dir ..
