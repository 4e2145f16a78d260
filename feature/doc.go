// Package feature turns typed columns into the scaled float32 rows that a
// network reads, and back.
//
// A [Table] holds raw rows: numbers, text and gaps. [Fit] decides what each
// column is and how to scale it, and returns a [Schema], which travels in the
// model and decides how every later table is read. Package dataset reads tables
// from files; [FromRows], [FromMatrix], [FromRecords] and [FromImages] make them
// from Go values.
//
// A number column becomes one feature, (value - Offset) / Scale, or the same of
// its logarithm if its amounts are strongly skewed. A boolean becomes one feature,
// 0 or 1. A category becomes one feature for each of its values, of which one is
// 1. The training mean stands in for an empty number or boolean, and zeros for an
// empty or unseen category; each is reported as a [Gap], for a model to estimate.
package feature
