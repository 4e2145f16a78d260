// Package evoae trains autoencoders by evolution, by gradients or by both, and
// puts them to work: codes, reconstructions, classes, anomaly scores for rows and
// for series, filled gaps and clean images.
//
// [Train] fits a [Model] to a table, as a [Config] describes. Package feature
// makes tables from Go values, and package dataset reads them from files.
// [Load] opens a saved model, which is safe for concurrent use.
//
// The same data, settings and seed give the same model, byte for byte, on any
// number of threads and across a stop and a resume, for one build and one kind
// of processor. The package prints nothing, and writes only the files that it is
// asked to.
package evoae
