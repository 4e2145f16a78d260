package series_test

import (
	"errors"
	"testing"

	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/model"
)

var dated = &model.Series{Clock: &model.Clock{Date: "at", Step: 600, Pause: 1500}}

func key(stamp string) series.Key {
	return series.ReadKey(dated, func(string) string { return stamp })
}

func TestStampsAreReadInEverySpelling(t *testing.T) {
	const noon = 1706702400 // date -u -d '2024-01-31 12:00' +%s
	for stamp, offset := range map[string]float64{
		"2024-01-31 12:00:00": 0, "2024-01-31T12:00:00Z": 0, "31/01/2024 12:00": 0, "1/31/2024 12:00 PM": 0, "45322.5": 0,
		"1706702400": 0, "1706702400000": 0, "1706702400000000000": 0, "2024013112": 0, "20240131120000": 0,
		"2024-01-31T17:30:00+05:30": 19800, "2024-01-31 08:30:00-0330": -12600, "2024-01-31 13:00+01": 3600,
	} {
		if k := key(stamp); k.Instant != noon || k.Local != noon+offset {
			t.Errorf("%s is %+v", stamp, k)
		}
	}
	for _, stamp := range []string{"", "soon", "inf", "1e300"} {
		if key(stamp).Dated() {
			t.Errorf("%q is taken for a date", stamp)
		}
	}
}

func TestWhatMayFollowWhat(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"2024-10-27 02:50", "2024-10-27 02:50", "goes on"},
		{"2024-10-27 02:30", "2024-10-27 02:50", "goes on"},
		{"2024-10-27 02:50", "2024-10-27 02:00", "goes on"},
		{"2024-03-31 01:50+01:00", "2024-03-31 03:00+02:00", "goes on"},
		{"2024-03-31 01:50", "2024-03-31 03:00", "pauses"},
		{"2024-10-27 02:50", "2024-10-27 02:40", "runs backwards"},
		{"2024-10-27 14:50", "2024-10-27 14:00", "runs backwards"},
		{"2024-07-27 02:50", "2024-07-27 02:00", "runs backwards"},
		{"2024-10-27 02:50Z", "2024-10-27 02:00Z", "runs backwards"},
	} {
		var timeline series.Timeline
		if afresh, err := timeline.Advance(dated.Clock, key(c.before)); !afresh || err != nil {
			t.Fatal(afresh, err)
		}
		got := "goes on"
		if afresh, err := timeline.Advance(dated.Clock, key(c.after)); errors.Is(err, series.ErrBackwards) {
			got = "runs backwards"
		} else if afresh {
			got = "pauses"
		}
		if got != c.want {
			t.Errorf("from %s to %s time %s", c.before, c.after, got)
		}
	}
}
