// Package optimize minimises any function of a []float32 without gradients.
//
// [Minimize] does so in one call. [Search] is the ask/tell loop beneath it, for
// callers who score candidates themselves or save and resume a run. [Methods]
// lists the built-in algorithms; [CMAES] is the first to try.
// To add your own, implement [Optimizer] and
// describe it with a [Method]; package optimizetest checks it.
//
// A seed gives the same candidates on any number of threads, and across
// [Search.Save] and [Search.Restore]. A loss is taken to depend on the candidate
// alone: methods that keep survivors do not score them again.
package optimize
