package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/evoae/evoae"
	"github.com/evoae/evoae/feature"
	"github.com/evoae/evoae/internal/anomaly/series"
	"github.com/evoae/evoae/internal/cells"
	"github.com/evoae/evoae/internal/model"
	"github.com/evoae/evoae/report/internal/figure"
)

// What a page on a series shows at most, and the most values that its traces hold in all.
const (
	mostTimelines, mostChannels, mostIncidents = 6, 6, 30
	mostCloseUps                               = 3
	mostTraced                                 = 1 << 14
)

// A timeline gathers a series' rows, scores and incidents.
type timeline struct {
	schema *feature.Schema
	series *model.Series
	stream *evoae.Stream
	log    *evoae.IncidentLog

	groups   map[string]*tracedGroup
	closeUps []*view
	// incidents has those with the highest peaks, of count in all.
	incidents []evoae.Incident
	count     int
}

// newTimeline returns nil unless m is a series model.
func newTimeline(m *evoae.Model, data *model.Model, rate float64) (t *timeline, err error) {
	if !m.IsSeries() {
		return nil, nil
	}
	t = &timeline{schema: m.Schema(), series: model.Find[*model.Series](data), groups: map[string]*tracedGroup{}}
	if t.log, err = m.NewIncidentLog(); err == nil {
		t.stream, err = m.NewStream(evoae.StreamOptions{ScoreOptions: evoae.ScoreOptions{FalseAlarmRate: rate, Explain: 3}})
	}
	return t, err
}

// add returns the scores of the next rows, of which so many came before.
func (t *timeline) add(table *feature.Table, before int) ([]evoae.Score, error) {
	scores, scoreErr := t.stream.Score(table)
	keys, keyErr := series.ReadKeys(t.series, t.schema, table)
	scaled, scaleErr := t.schema.Transform(table)
	if err := cmp.Or(scoreErr, keyErr, scaleErr); err != nil {
		return nil, err
	}
	ended, err := t.log.Add(table, scores)
	t.keep(ended)
	for _, gap := range scaled.Gaps {
		t.schema.Features(scaled.Values, gap)[0] = float32(math.NaN())
	}
	lastRows := map[int]bool{}
	for _, incident := range ended {
		lastRows[incident.EndRow] = true
		if incident.EndRow <= before {
			t.groups[incident.Group].open = false
		}
	}
	values := make([]float32, 1+2*scaled.Width)
	for row, key := range keys {
		values[0] = float32(scores[row].Value)
		copy(values[1:], scaled.Row(row))
		group, _ := t.trainedGroup(key.Group)
		t.series.Baseline(values[1+scaled.Width:], group, key.Local)
		t.addRow(key, values, scores[row], lastRows[before+row+1])
	}
	return scores, err
}

// trainedGroup returns a group's place among those of training, or 0.
func (t *timeline) trainedGroup(name string) (int, bool) {
	if i, known := slices.BinarySearch(t.series.Groups, name); known {
		return i, true
	}
	return 0, t.series.Group == ""
}

func (t *timeline) addRow(key series.Key, values []float32, score evoae.Score, endsIncident bool) {
	g := t.groups[key.Group]
	if g == nil {
		g = &tracedGroup{name: key.Group, step: 1, traced: len(t.groups) < mostTraced/len(values)}
		t.groups[key.Group] = g
	}
	at := float64(g.rows + 1)
	if t.series.Clock != nil {
		at, g.step = key.Local, max(t.series.Clock.Step, 1e-6)
	}
	if g.traced {
		t.keepCloseUp(g.add(at, values, score, endsIncident))
	}
}

func (t *timeline) keepCloseUp(v *view) {
	if v != nil {
		t.closeUps = append(t.closeUps, v)
		slices.SortStableFunc(t.closeUps, byPeak)
		t.closeUps = t.closeUps[:min(len(t.closeUps), mostCloseUps)]
	}
}

func (t *timeline) keep(ended []evoae.Incident) {
	t.count += len(ended)
	t.incidents = append(t.incidents, ended...)
	slices.SortStableFunc(t.incidents, func(a, b evoae.Incident) int { return cmp.Compare(b.Peak, a.Peak) })
	t.incidents = t.incidents[:min(len(t.incidents), mostIncidents)]
}

// section ends the incidents that are under way.
func (t *timeline) section(threshold float64) section {
	t.keep(t.log.Flush())
	s := section{Title: "Over time", Note: "Incidents are shaded. A line covers the lowest and the highest value of each moment, and breaks at a pause."}
	var views []*view
	for _, name := range slices.Sorted(maps.Keys(t.groups)) {
		if g := t.groups[name]; g.traced {
			t.keepCloseUp(g.closeUp)
			views, g.closeUp = append(views, g.whole), nil
		}
	}
	slices.SortStableFunc(views, byPeak)
	shown := views[:min(len(views), mostTimelines)]
	if len(shown) < len(t.groups) {
		s.Note += fmt.Sprintf(" Of %d groups, the %d with the highest scores among the first %d are drawn.", len(t.groups), len(shown), len(views))
	}
	for _, v := range shown {
		s.Pictures = append(s.Pictures, t.picture("All rows", v, threshold))
	}
	for _, v := range t.closeUps {
		if v.step < t.groups[v.group].whole.step {
			s.Pictures = append(s.Pictures, t.picture("The incident with a peak of "+number(v.peak), v, threshold))
		}
	}
	if t.count > 0 {
		s.Tables = []table{t.incidentTable()}
	}
	return s
}

func (t *timeline) picture(title string, v *view, threshold float64) picture {
	p := picture{Title: title}
	if t.series.Group != "" {
		p.Title += ", " + clip(t.series.Group) + " " + clip(v.group)
	}
	axis := figure.Time{Start: v.start, Step: v.step, Joined: 1, Shaded: v.shaded}
	if c := t.series.Clock; c != nil {
		axis.Dated, axis.Joined = true, int(math.Ceil(c.Pause/v.step))
	} else {
		p.Note = "Against the row's number. "
	}
	channels := []figure.Channel{{Axis: figure.Axis{Label: "score, with the threshold dashed", LogFrom: 5}, Mark: threshold}}
	// Scores far below the threshold would take up a logarithmic axis.
	channels[0].Low, channels[0].High = v.ranges(0, func(score float64) float64 { return max(score, threshold/5) })
	inputs := slices.Clone(t.schema.Inputs())
	slices.SortStableFunc(inputs, func(a, b feature.Column) int { return cmp.Compare(v.blame[b.Name], v.blame[a.Name]) })
	if len(inputs) > mostChannels {
		p.Note += fmt.Sprintf("The %d most blamed of %d channels.", mostChannels, len(inputs))
	}
	for _, c := range inputs[:min(len(inputs), mostChannels)] {
		channel, convert := figure.Channel{Axis: figure.Axis{Label: c.Name}}, c.Unscaled
		if c.Kind == feature.Category {
			channel.Axis.Label, convert = c.Name+" is "+c.Categories[0], func(v float64) float64 { return v }
		}
		channel.Low, channel.High = v.ranges(1+c.Start, convert)
		if _, known := t.trainedGroup(v.group); known && t.series.Rhythm.Slots > 0 && t.series.Drifting[c.Start] == 0 && v != t.groups[v.group].whole {
			channel.Usual, _ = v.ranges(1+t.schema.Width()+c.Start, convert)
			channel.Axis.Label += ", with its usual course dashed"
		}
		channels = append(channels, channel)
	}
	p.Figure = figure.Timeline(axis, channels)
	return p
}

func (t *timeline) incidentTable() table {
	list := table{Title: "Incidents", Header: []string{"start", "end", "rows", "peak", "why"}}
	if t.count > len(t.incidents) {
		list.Note = fmt.Sprintf("The %d with the highest peaks, of %s.", len(t.incidents), cells.Thousands(t.count))
	}
	if t.series.Group != "" {
		list.Header = slices.Insert(list.Header, 0, clip(t.series.Group))
	}
	for _, i := range slices.SortedFunc(slices.Values(t.incidents), func(a, b evoae.Incident) int { return a.StartRow - b.StartRow }) {
		row := []string{clip(i.Group), clip(i.Start), clip(i.End), cells.Thousands(i.Rows), number(i.Peak), clip(i.Explanation())}
		list.Rows = append(list.Rows, row[len(row)-len(list.Header):])
	}
	return list
}

// addSeries takes the place of add for a series model, whose single rows say little.
func (r *Model) addSeries(t *feature.Table) error {
	scores, err := r.timeline.add(t, r.rows)
	if err != nil {
		return err
	}
	r.rows += t.Len()
	return cmp.Or(r.evaluate(t), chunk{r, t, scores}.countScores())
}

func (r *Model) seriesPage() *page {
	overTime, training := r.timeline.section(r.threshold), r.trainingSection()
	p := &page{Title: cmp.Or(r.options.Title, "Series report"), Footer: "Made by evoae.", Facts: []fact{
		{"Rows", cells.Thousands(r.rows)}, {"Channels", cells.Thousands(len(r.timeline.schema.Inputs()))},
		{"Incidents", cells.Thousands(r.timeline.count)}, {"Threshold", number(r.threshold)},
	}}
	p.Findings = append(r.labelFindings(), fmt.Sprintf("%s of %s rows (%s) are flagged, in %s.",
		cells.Thousands(r.flagged), cells.Thousands(r.rows), percent(float64(r.flagged)/float64(r.rows)), cells.Counted(r.timeline.count, "incident")))
	p.Sections = []section{overTime, {Title: "Scores", Pictures: r.scorePictures()}, {Title: training.Title, Note: training.Note, Points: training.Points}}
	return p
}
