package study

import "github.com/evoae/evoae/study/results"

// What a study finds. Package [results] documents the fields.
type (
	Results    = results.Results
	Data       = results.Data
	Variant    = results.Variant
	Outcome    = results.Outcome
	Point      = results.Point
	Measure    = results.Measure
	Summary    = results.Summary
	Comparison = results.Comparison
	Ranking    = results.Ranking
	Verdict    = results.Verdict
	Claim      = results.Claim
	Table      = results.Table
	Chart      = results.Chart
	Line       = results.Line
	Sheet      = results.Sheet
	SheetRow   = results.SheetRow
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
