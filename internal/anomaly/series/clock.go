package series

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
)

// Lengths of time, in seconds.
const (
	Hour = 3600
	Day  = 24 * Hour
	Week = 7 * Day
)

// A Key places a row in its group and in time.
type Key struct {
	Group string
	// Stamp is the time as the data spells it, or "" in a series without dates.
	Stamp string
	// Instant orders the rows, and Local is what the clock on the wall shows. Both
	// count seconds from 1970, and differ only for a stamp with a zone.
	Instant, Local float64
	zoned          bool
}

// Dated reports whether the stamp could be read.
func (k Key) Dated() bool { return !math.IsNaN(k.Instant) }

// ReadKey makes a row's key from the texts of its id columns.
func ReadKey(s *model.Series, text func(column string) string) (k Key) {
	if s.Group != "" {
		k.Group = text(s.Group)
	}
	c := s.Clock
	if c == nil {
		return k
	}
	k.Stamp = text(c.Date)
	k.Instant = readDate(k.Stamp, c.MonthFirst)
	if c.Time != "" {
		seconds, ok := cells.ParseClock(text(c.Time))
		if k.Stamp, k.Instant = k.Stamp+" "+text(c.Time), k.Instant+seconds; !ok {
			k.Instant = math.NaN()
		}
	}
	offset, zoned := readZone(k.Stamp)
	k.Local, k.zoned = k.Instant+offset, zoned
	return k
}

// ReadKeys returns the key of each row of a table.
func ReadKeys(s *model.Series, schema *feature.Schema, t *feature.Table) ([]Key, error) {
	keys := make([]Key, t.Len())
	if s.Group == "" && s.Clock == nil {
		return keys, nil
	}
	ids, err := schema.IDs(t)
	if err != nil {
		return nil, err
	}
	names := ids.Names()
	for row := range keys {
		keys[row] = ReadKey(s, func(column string) string { return ids.Text(row, slices.Index(names, column)) })
	}
	return keys, nil
}

// readDate returns seconds from 1970, or NaN.
func readDate(text string, monthFirst bool) float64 {
	if v, ok := cells.ParseNumber(text); ok {
		return readNumber(v)
	}
	if t, err := time.Parse(time.DateTime, text); err == nil { // the commonest spelling, and far quicker
		return float64(t.UnixMicro()) / 1e6
	}
	first, second := cells.ParseDate(text)
	if monthFirst && !math.IsNaN(second) || math.IsNaN(first) {
		return second
	}
	return first
}

// readNumber reads digits such as 20240131, a spreadsheet's days, or Unix time in seconds or their thousandths.
func readNumber(v float64) float64 {
	const layout, sheetEpoch, lastSheetDay, lastSecond = "20060102150405", 25_569, 73_050, 4.2e9
	if digits := cells.FormatNumber(v); v >= 1900_01_01 && len(digits) <= len(layout) && len(digits)%2 == 0 {
		if t, err := time.Parse(layout[:len(digits)], digits); err == nil && t.Year() >= 1900 && t.Year() <= 2100 {
			return float64(t.Unix())
		}
	}
	switch {
	case !(math.Abs(v) < lastSecond*1e9):
		return math.NaN()
	case sheetEpoch <= v && v <= lastSheetDay:
		return math.Round((v-sheetEpoch)*Day*1e3) / 1e3
	}
	for v > lastSecond {
		v /= 1e3
	}
	return v
}

var zonePattern = cells.LazyPattern(`(?i):\d\d(?:[.,]\d+)? ?(?:[ap]m ?)?(?:z|utc|gmt|([+-]\d\d):?(\d\d)?)(?: [a-z]{3,4})?$`)

// readZone returns how many seconds a stamp's clock is ahead of UTC, if it says so.
func readZone(stamp string) (offset float64, zoned bool) {
	if colon := strings.IndexByte(stamp, ':'); colon < 0 || !strings.ContainsAny(stamp[colon:], "+-ZzTt") {
		return 0, false
	}
	match := zonePattern().FindStringSubmatch(stamp)
	if match == nil || match[1] == "" {
		return 0, match != nil
	}
	hours, _ := cells.ParseNumber(match[1])
	minutes, _ := cells.ParseNumber(match[1][:1] + "0" + match[2])
	return hours*Hour + minutes*60, true
}

// ErrBackwards is wrapped by the error for a row that is earlier than the one before it.
var ErrBackwards = errors.New("time runs backwards")

// A Timeline follows the times of one group's rows. Its zero value is ready.
type Timeline struct {
	last    Key
	started bool
	// setBack is the time at which the clock was last set back.
	setBack float64
}

// Advance moves on to a row, and reports whether windows start afresh with it. After an error nothing has changed.
func (t *Timeline) Advance(c *model.Clock, k Key) (afresh bool, err error) {
	if c == nil {
		afresh, t.started = !t.started, true
		return afresh, nil
	}
	step := k.Instant - t.last.Instant
	switch {
	case !k.Dated():
		return false, fmt.Errorf("column %s: %s is not a date or time", cells.Quote(c.Date), cells.Quote(k.Stamp))
	case t.started && step < 0 && t.summerTimeEnds(k, step+Hour, c.Pause):
		step, t.setBack = step+Hour, k.Instant
	case t.started && step < 0:
		return false, fmt.Errorf("%w, from %s to %s; a row is scored with the rows before it, so sort them by %s, "+
			"or train with `group` if they come from several sources", ErrBackwards, cells.Quote(t.last.Stamp), cells.Quote(k.Stamp), cells.Quote(c.Date))
	}
	afresh = !t.started || step > c.Pause
	t.last, t.started = k, true
	return afresh, nil
}

// summerTimeEnds reports whether a stamp without a zone repeats an hour as clocks do: once, on an autumn night of either hemisphere.
func (t *Timeline) summerTimeEnds(k Key, step, pause float64) bool {
	at := time.Unix(int64(k.Local), 0).UTC()
	autumn := slices.Contains([]time.Month{time.March, time.April, time.September, time.October, time.November}, at.Month())
	return !k.zoned && autumn && (at.Hour() == 23 || at.Hour() <= 3) && 0 <= step && step <= pause && math.Abs(k.Instant-t.setBack) > Day
}
