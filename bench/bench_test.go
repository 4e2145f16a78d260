package main

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestStandingsCompareBestRounds(t *testing.T) {
	runners := []runner{{name: "ours"}, {name: "theirs", peer: true}}
	laps := [][]lap{{{seconds: 5, peak: 30e6}, {seconds: 4, peak: 20e6}}, {{seconds: 10}, {seconds: 12}}}
	want := [][]string{
		{"", "best", "worst", "× theirs", "GFLOP/s", "of ceiling", ""},
		{"ours", "4.00 s", "5.00 s", "2.50", "100.0", "50%", "30 MB at peak"},
		{"theirs", "10.00 s", "12.00 s", "1.00", "40.0", "20%", ""},
	}
	if got := standings(runners, laps, 400e9, 200); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRunnersTakeTurns(t *testing.T) {
	for python, want := range map[string]string{"python": "ours theirs ours theirs ", "": "ours ours "} {
		var order string
		var printed bytes.Buffer
		logged := func(name string, peer bool) runner {
			return runner{name, peer, func() (lap, error) { order += name + " "; return lap{seconds: 1}, nil }}
		}
		b := bench{Command: &cobra.Command{}, python: python, rounds: 2}
		b.SetOut(&printed)
		b.SetErr(&printed)
		if err := b.race("job", 0, logged("ours", false), logged("theirs", true)); err != nil || order != want {
			t.Errorf("with Python %q: ran %q with error %v, want %q", python, order, err, want)
		}
	}
}

func TestShapesReadAsTheyPrint(t *testing.T) {
	for _, s := range stackShapes() {
		if got, err := parseShapes([]string{s.String()}); err != nil || got[0] != s {
			t.Errorf("%v read as %v with error %v", s, got, err)
		}
	}
	for _, text := range []string{"", "3x4", "3x4x0", "3x4x5x6", "3x4x5:c", "3x-4x5"} {
		if _, err := parseShapes([]string{text}); err == nil || !strings.Contains(err.Error(), "not a shape") {
			t.Errorf("%q gave the error %v", text, err)
		}
	}
}
