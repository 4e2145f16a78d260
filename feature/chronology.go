package feature

import (
	"cmp"
	"math"
	"slices"

	"github.com/evoae/evoae/internal/cells"
)

// Chronology returns the rows of t from earliest to latest, by the first date
// column and any time-of-day column, and the date column's name. Rows without
// a date come first. It returns nil if there is no date column.
func (s *Schema) Chronology(t *Table) (rows []int, column string) {
	at, err := s.bind(t)
	date := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Kind == Date })
	if err != nil || date < 0 || at[date] < 0 {
		return nil, ""
	}
	times := readDates(t, at[date])
	if clock := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Kind == Clock }); clock >= 0 && at[clock] >= 0 {
		for row := range times {
			seconds, _ := cells.ParseClock(t.Text(row, at[clock]))
			times[row] += seconds
		}
	}
	rows = make([]int, len(times))
	for i := range rows {
		rows[i] = i
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	return rows, s.Columns[date].Name
}

// readDates returns a column in seconds, NaN where there is no date. Whether
// 03/04 is March or April is settled by which reading has fewer impossible
// dates, and then by which moves less from row to row.
func readDates(t *Table, column int) []float64 {
	dayFirst, monthFirst := make([]float64, t.Len()), make([]float64, t.Len())
	var previous string
	for row := range dayFirst {
		text := t.Text(row, column)
		if row > 0 && text == previous {
			dayFirst[row], monthFirst[row] = dayFirst[row-1], monthFirst[row-1]
		} else {
			dayFirst[row], monthFirst[row] = cells.ParseDate(text)
		}
		previous = text
	}
	dayInvalid, dayTravel := judgeDates(dayFirst)
	monthInvalid, monthTravel := judgeDates(monthFirst)
	if cmp.Or(cmp.Compare(monthInvalid, dayInvalid), cmp.Compare(monthTravel, dayTravel)) < 0 {
		return monthFirst
	}
	return dayFirst
}

func judgeDates(times []float64) (invalid int, travel float64) {
	for i, v := range times {
		if math.IsNaN(v) {
			invalid++
		} else if i > 0 && !math.IsNaN(times[i-1]) {
			travel += math.Abs(v - times[i-1])
		}
	}
	return invalid, travel
}
