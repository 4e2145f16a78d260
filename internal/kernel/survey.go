package kernel

import "unsafe"

// SurveyColumns is the number of neighbouring columns in a Survey.
const SurveyColumns = 8

// A Survey is the running statistics of some columns, with the same bits in every family.
type Survey struct {
	// Sum and Squares add up the values less Origin, one by one.
	Origin, Sum, Squares [SurveyColumns]float64
	// Low and High are the extremes, and AboveLow and BelowHigh the next values.
	Low, High, AboveLow, BelowHigh [SurveyColumns]float64
	Previous                       [SurveyColumns]float64
	// AddRows sets the rest for its rows alone. Steps counts the values that are Previous plus one.
	Lows, Highs, Steps [SurveyColumns]int64
	// These are not zero where a value had a fraction, and where one was NaN or would change the extremes or the next values.
	Fractions, News [SurveyColumns]int64
}

// CanSurvey reports whether the family in use has the kernel for AddRows.
func CanSurvey() bool { return active.surveyDoubles != nil }

// AddRows adds rows of values, which are stride apart, to s.
func AddRows[T uint8 | float32 | float64](s *Survey, values []T, rows, stride int) {
	values = values[:(rows-1)*stride+SurveyColumns]
	state := unsafe.Slice(&s.Origin[0], unsafe.Sizeof(*s)/8)
	for first := 0; first < SurveyColumns; first += active.lanes / 2 {
		switch typed := any(values[first:]).(type) {
		case []uint8:
			active.surveyBytes(state[first:], typed, rows, stride)
		case []float32:
			active.surveySingles(state[first:], typed, rows, stride)
		case []float64:
			active.surveyDoubles(state[first:], typed, rows, stride)
		}
	}
}
