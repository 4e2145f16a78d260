package study

import "github.com/evoae/evoae/study/results"

// What a study finds. Package [results] documents the fields.
type (
	// Results is everything that a study found.
	Results = results.Results
	// Data describes the rows of a data set.
	Data = results.Data
	// Variant is one method with one choice of settings, and its runs.
	Variant = results.Variant
	// Outcome is the result of one run.
	Outcome = results.Outcome
	// Point is one step of a learning curve.
	Point = results.Point
	// Measure names a number that a run yields.
	Measure = results.Measure
	// Summary describes one measure over a variant's runs.
	Summary = results.Summary
	// Comparison is a test between two variants.
	Comparison = results.Comparison
	// Ranking compares the methods across data sets.
	Ranking = results.Ranking
	// Verdict says what the runs show.
	Verdict = results.Verdict
	// Claim is one of a paper's claims, checked against the runs.
	Claim = results.Claim
	// Table is text in rows and columns.
	Table = results.Table
	// Chart is a set of lines.
	Chart = results.Chart
	// Line is one series of a Chart.
	Line = results.Line
	// Sheet is a grid of images.
	Sheet = results.Sheet
	// SheetRow is one row of a Sheet.
	SheetRow = results.SheetRow
)

// FormatVersion is the version of the files that a study writes.
const FormatVersion = results.FormatVersion

// The measures of a run.
const (
	TrainError         = results.TrainError
	ValidationError    = results.ValidationError
	TestError          = results.TestError
	TrainAccuracy      = results.TrainAccuracy
	ValidationAccuracy = results.ValidationAccuracy
	TestAccuracy       = results.TestAccuracy
	ZeroShare          = results.ZeroShare
	Seconds            = results.Seconds
	Evaluations        = results.Evaluations
	GradientSteps      = results.GradientSteps
)

// The verdicts on a difference or a claim.
const (
	Holds      = results.Holds
	NotShown   = results.NotShown
	Refuted    = results.Refuted
	TooFewRuns = results.TooFewRuns
)
