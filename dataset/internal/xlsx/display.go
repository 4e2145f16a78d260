package xlsx

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/evoae/evoae/internal/cells"
)

// A display is what a number format shows of a cell. The zero display is a number.
type display struct{ date, clock, elapsed, seconds bool }

var (
	// Quoted, escaped and padding characters, and brackets that hold anything but a unit of elapsed time.
	decoration = cells.LazyPattern(`(?i)"[^"]*"|[\\_*].|\[(?:[^\]]*[^\]hms][^\]]*)?\]|general|am/pm|a/p`)
	fraction   = cells.LazyPattern(`(s\]?)[.,]0+`)
)

// displayOf reads a format code, as ECMA-376 Part 1, 18.8.31 defines it.
func displayOf(code string) display {
	code, _, _ = strings.Cut(strings.ToLower(decoration().ReplaceAllString(code, "")), ";")
	if code = fraction().ReplaceAllString(code, "$1"); strings.ContainsAny(code, "0#?") {
		return display{}
	}
	d := display{clock: strings.ContainsAny(code, "hs"), elapsed: strings.Contains(code, "["), seconds: strings.Contains(code, "s")}
	d.date = strings.ContainsAny(code, "yd") || !d.clock && strings.Contains(code, "m")
	return d
}

// builtInDisplay knows the formats that a workbook names by number alone, with those of East Asia and Thailand.
func builtInDisplay(id int) display {
	switch {
	case id == 46, id == 79:
		return display{elapsed: true, seconds: true}
	case id >= 18 && id <= 22, id == 32, id == 33, id == 45, id == 47, id >= 75 && id <= 80:
		return display{clock: true}
	}
	return display{date: id >= 14 && id <= 17 || id >= 27 && id <= 36 || id >= 50 && id <= 58 || id >= 71 && id <= 81}
}

// spell writes a number of days as the date, time or duration that was entered.
// It returns "" if the cell is just a number.
func (d display) spell(days float64, date1904 bool) string {
	const lastDay, secondsPerDay = 2_958_465, 24 * 60 * 60 // of the year 9999
	if d == (display{}) || math.Abs(days) > lastDay || days < 0 && !d.elapsed {
		return ""
	}
	whole, part := math.Modf(math.Abs(days))
	// A day number is exact to some microseconds, so a time that near a millisecond was entered as one.
	clock := time.Duration(part * secondsPerDay * 1e9).Round(time.Microsecond)
	if near := clock.Round(time.Millisecond); (near - clock).Abs() <= 5*time.Microsecond {
		clock = near
	}
	at := time.Date(1899, 12, 30+int(whole), 0, 0, 0, 0, time.UTC).Add(clock)
	if date1904 {
		at = at.AddDate(0, 0, 1462)
	} else if whole < 60 { // before the 29 February 1900 that spreadsheets count
		at = at.AddDate(0, 0, 1)
	}
	switch {
	case d.elapsed:
		text := fmt.Sprintf("%d:%s", 24*int(whole)+int(clock.Hours()), at.Format("04"))
		if d.seconds || clock%time.Minute != 0 {
			text += at.Format(":05.999999")
		}
		if days < 0 {
			text = "-" + text
		}
		return text
	case whole == 0:
		return at.Format(cells.ClockLayout)
	case !d.clock && clock == 0:
		return at.Format(time.DateOnly)
	}
	return at.Format(cells.DateTimeLayout)
}
