package series

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/model"
)

// An order lists a table's rows by group and then by time, and cuts them into
// runs. No window leaves its run.
type order struct {
	keys []series.Key
	rows []int
	// all has a run for each stretch of a group without a pause. earlier and later split those by time.
	all, earlier, later [][]int
}

// newOrder also sets the clock and the groups of s.
func newOrder(r *method.Request, s *model.Series) (o *order, err error) {
	o = &order{}
	if o.keys, err = readKeys(r, s); err != nil {
		return nil, err
	}
	byGroup, undated := map[string][]int{}, 0
	for row, key := range o.keys {
		if key.Dated() {
			byGroup[key.Group] = append(byGroup[key.Group], row)
		} else if undated++; key.Stamp != "" && key.Stamp != " " {
			_, err := new(series.Timeline).Advance(s.Clock, key)
			return nil, fmt.Errorf("%s: %w", r.Table.Where(row), err)
		}
	}
	if undated > 0 {
		r.Note("left out %s without a date", cells.Counted(undated, "row"))
	}
	names := slices.Sorted(maps.Keys(byGroup))
	if s.Group != "" {
		s.Groups = names
	}
	if s.Clock != nil {
		o.measureSteps(r, s.Clock, byGroup)
	}
	for i, name := range names {
		runs, inOrder := o.cut(s.Clock, byGroup[name])
		if !inOrder {
			runs, _ = o.cut(s.Clock, o.sorted(byGroup[name]))
		}
		o.add(runs, i, len(names))
	}
	return o, nil
}

// readKeys settles whether 03/04 is March or April by which reading spans less time.
func readKeys(r *method.Request, s *model.Series) (keys []series.Key, err error) {
	if columns := timeColumns(r); columns != nil {
		if s.Clock = (&model.Clock{Date: columns[0].Name}); len(columns) > 1 {
			s.Clock.Time = columns[1].Name
		}
	}
	if keys, err = series.ReadKeys(s, r.Schema, r.Table); err != nil || s.Clock == nil {
		return keys, err
	}
	s.Clock.MonthFirst = true
	others, err := series.ReadKeys(s, r.Schema, r.Table)
	if s.Clock.MonthFirst = span(others) < span(keys); s.Clock.MonthFirst {
		return others, err
	}
	return keys, err
}

func span(keys []series.Key) float64 {
	first, last := math.Inf(1), math.Inf(-1)
	for _, key := range keys {
		if key.Dated() {
			first, last = min(first, key.Instant), max(last, key.Instant)
		}
	}
	return last - first
}

func (o *order) sorted(rows []int) []int {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b int) int { return cmp.Compare(o.keys[a].Instant, o.keys[b].Instant) })
}

// measureSteps sets the clock's Step and Pause. One lost row is no pause, nor is a step that is common.
func (o *order) measureSteps(r *method.Request, c *model.Clock, byGroup map[string][]int) {
	var steps []float64
	repeats := 0
	for _, rows := range byGroup {
		rows = o.sorted(rows)
		for i := 1; i < len(rows); i++ {
			if step := o.keys[rows[i]].Instant - o.keys[rows[i-1]].Instant; step > 0 {
				steps = append(steps, step)
			} else {
				repeats++
			}
		}
	}
	if slices.Sort(steps); steps == nil {
		steps = []float64{series.Day}
	}
	c.Step = steps[len(steps)/2]
	c.Pause = max(2.5*c.Step, 1.5*steps[len(steps)*98/100])
	r.Note("the rows follow %s, usually %s apart; windows start afresh after a pause of more than %s", cells.Quote(c.Date), duration(c.Step), duration(c.Pause))
	if 2*repeats >= len(steps) && r.Config.Group == "" {
		r.Note("%s repeat the time before them; if they come from several sources, name their column with `group`", cells.Counted(repeats, "row"))
	}
}

// duration says a time in the largest unit of which it has at least one.
func duration(seconds float64) string {
	name, count := "second", seconds
	for _, unit := range []struct {
		name    string
		seconds float64
	}{{"minute", 60}, {"hour", series.Hour}, {"day", series.Day}} {
		if seconds >= unit.seconds {
			name, count = unit.name, seconds/unit.seconds
		}
	}
	if text := strconv.FormatFloat(count, 'g', 4, 64); text != "1" {
		return text + " " + name + "s"
	}
	return "1 " + name
}

// cut splits a group's rows at its pauses, if they are in the order of time.
func (o *order) cut(c *model.Clock, rows []int) (runs [][]int, inOrder bool) {
	var timeline series.Timeline
	for _, row := range rows {
		afresh, err := timeline.Advance(c, o.keys[row])
		if err != nil {
			return nil, false
		}
		if afresh {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], row)
	}
	return runs, true
}

// add takes in a group's runs, of which the last third is later. Among many short groups, every third is so as a whole.
func (o *order) add(runs [][]int, group, groups int) {
	const parts, shortRows = 3, 100
	rows := slices.Concat(runs...)
	o.rows, o.all = append(o.rows, rows...), append(o.all, runs...)
	earlier := len(rows) - len(rows)/parts
	if len(rows) < shortRows && groups >= parts {
		earlier = len(rows) * min(1, (group+1)%parts)
	}
	for _, run := range runs {
		cut := max(0, min(earlier, len(run)))
		if earlier -= len(run); cut > 0 {
			o.earlier = append(o.earlier, run[:cut])
		}
		if cut < len(run) {
			o.later = append(o.later, run[cut:])
		}
	}
}

// longestWindow returns the greatest length of which both parts hold at least as many windows.
func (o *order) longestWindow() int {
	return sort.Search(model.MaxWindow, func(i int) bool { return min(windows(o.earlier, i+1), windows(o.later, i+1)) <= i })
}

// windows counts the windows of a length in some runs.
func windows(runs [][]int, length int) (count int) {
	for _, run := range runs {
		count += max(0, len(run)-length+1)
	}
	return count
}
