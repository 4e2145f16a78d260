// Package evoae trains autoencoders by evolution, by gradients or by both, and
// puts them to work: codes, reconstructions, anomaly scores and classes.
//
// [Train] fits a [Model] to a table, as a [Config] describes. Package feature
// makes tables from Go values, and package dataset reads them from files.
// [Load] opens a saved model, which is safe for concurrent use.
//
// The same data, settings and seed give the same model, byte for byte, on any
// number of threads and across a stop and a resume. The package prints nothing,
// and writes only the files that it is asked to.
package evoae
