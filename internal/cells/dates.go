package cells

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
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

var (
	clockPattern   = LazyPattern(`(?i)^` + clockPart + `$`)
	elapsedPattern = LazyPattern(`^(\d{3,}):(\d{2})(?::(\d{2}(?:\.\d+)?))?()()$`)
	datePattern    = LazyPattern(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(` + datePart + `)(?:(?:t|,? +|_)` + clockPart + `)?$`)
	dateFields     = LazyPattern(`(?i)\d+|` + monthWord)
)

// LazyPattern compiles a pattern on first use, to keep the start of a program quick.
func LazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// IsDate reports whether text is a date, with or without a time of day.
func IsDate(text string) bool {
	return len(text) >= 6 && len(text) < 64 && datePattern().MatchString(text)
}

// ParseClock returns a time of day, or a duration such as 617:30, in seconds.
func ParseClock(text string) (float64, bool) {
	if !strings.ContainsAny(text, ":.") {
		return 0, false
	}
	for _, pattern := range []func() *regexp.Regexp{clockPattern, elapsedPattern} {
		if match := pattern().FindStringSubmatch(text); match != nil {
			return clockSeconds(match[1:]), true
		}
	}
	return 0, false
}

// ParseDate returns the two readings of a date, which differ only where day and
// month could be either way round. A number stands for itself.
func ParseDate(text string) (dayFirst, monthFirst float64) {
	if v, ok := ParseNumber(text); ok {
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
		v, _ := ParseNumber(strings.Replace(text, ",", ".", 1))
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
