package feature

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/evoae/evoae/internal/cells"
)

const (
	months    = "janfebmaraprmayjunjulaugsepoctnovdec"
	monthWord = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?`
	dayNumber = `\d{1,2}(?:st|nd|rd|th|\.)?`
	yearPart  = `(?:\d{4}|\d{2})`
	// The submatches are hour, minute, second, am or pm, and zone.
	clockPart = `(\d{1,2})[:.](\d{2})(?:[:.](\d{2}(?:[.,]\d+)?))? ?([ap]m)? ?(z|utc|gmt|[+-]\d{2}(?::?\d{2})?)?(?: [a-z]{3,4})?`
	datePart  = `\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/]\d{1,2}[-/]` + yearPart + `|\d{1,2}\. ?\d{1,2}\. ?` + yearPart +
		`|` + dayNumber + `[- /]?` + monthWord + `,?[- /]?` + yearPart + `|` + monthWord + ` ` + dayNumber + `,? \d{4}` +
		`|\d{4}[- /]` + monthWord + `[- /]\d{1,2}|\d{4}-(?:0[1-9]|1[0-2])`
)

// The patterns are compiled on first use, to keep the start of a program quick.
var (
	clockPattern = lazyPattern(`(?i)^` + clockPart + `$`)
	datePattern  = lazyPattern(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(` + datePart + `)(?:(?:t|,? +|_)` + clockPart + `)?$`)
	dateFields   = lazyPattern(`(?i)\d+|` + monthWord)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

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
			if match := clockPattern().FindStringSubmatch(t.Text(row, at[clock])); match != nil {
				times[row] += clockSeconds(match[1:])
			}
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
			dayFirst[row], monthFirst[row] = parseDate(text)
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

// parseDate returns the two readings of a date, which differ only where day and
// month could be either way round. A number stands for itself.
func parseDate(text string) (dayFirst, monthFirst float64) {
	if v, ok := cells.ParseNumber(text); ok {
		return v, v
	}
	if v, err := time.Parse(time.RFC3339, text); err == nil {
		seconds := float64(v.UnixMicro()) / 1e6
		return seconds, seconds
	}
	match := datePattern().FindStringSubmatch(text)
	if match == nil {
		return math.NaN(), math.NaN()
	}
	fields, clock := dateFields().FindAllString(match[1], 3), clockSeconds(match[2:])
	n, named := [3]int{1, 1, 1}, -1
	for i, field := range fields {
		var err error
		if n[i], err = strconv.Atoi(field); err != nil {
			n[i], named = strings.Index(months, strings.ToLower(field[:3]))/3+1, i
		}
	}
	dayFirst, monthFirst = dateSeconds(n[2], n[1], n[0])+clock, dateSeconds(n[2], n[0], n[1])+clock
	switch {
	case named != 0 && len(fields[0]) == 4:
		dayFirst = dateSeconds(n[0], n[1], n[2]) + clock
		return dayFirst, dayFirst
	case named == 0:
		return monthFirst, monthFirst
	case named == 1:
		return dayFirst, dayFirst
	}
	return dayFirst, monthFirst
}

func dateSeconds(year, month, day int) float64 {
	if month < 1 || month > 12 || day < 1 || day > 31 {
		return math.NaN()
	}
	if year < 69 { // as POSIX reads two-digit years
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	return float64(time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix())
}

// clockSeconds reads the submatches of clockPart.
func clockSeconds(match []string) float64 {
	number := func(text string) float64 {
		v, _ := cells.ParseNumber(strings.Replace(text, ",", ".", 1))
		return v
	}
	hour := number(match[0])
	if half := strings.ToLower(match[3]); half != "" {
		if hour = math.Mod(hour, 12); half == "pm" {
			hour += 12
		}
	}
	seconds := hour*3600 + number(match[1])*60 + number(match[2])
	if zone := strings.Replace(match[4], ":", "", 1); strings.ContainsAny(zone, "+-") {
		seconds -= number(zone[:3])*3600 + number(zone[:1]+zone[3:])*60
	}
	return seconds
}
