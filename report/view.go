package report

import (
	"cmp"

	"github.com/evoae/evoae"
)

// A view is what one picture of a series shows: the score, each feature, and then each one's baseline.
type view struct {
	*trace
	group string
	peak  float64
	// blame sums the excesses of each column.
	blame map[string]float64
	// shaded lists the incidents' ends on the time axis.
	shaded [][2]float64
}

func byPeak(a, b *view) int { return cmp.Compare(b.peak, a.peak) }

// show takes in a row. If that is flagged, continues says that it is not the first of its incident.
func (v *view) show(at float64, values []float32, score evoae.Score, continues bool) {
	v.add(at, values)
	if v.peak = max(v.peak, score.Value); !score.Anomaly {
		return
	}
	// Incidents closer than an interval are shaded as one, which bounds their number.
	if n := len(v.shaded); n == 0 || !continues && at-v.shaded[n-1][1] > v.step {
		v.shaded = append(v.shaded, [2]float64{at, at})
	}
	v.shaded[len(v.shaded)-1][1] = at
	for _, reason := range score.Reasons {
		v.blame[reason.Column] += reason.Excess
	}
}

// marginRows is how many rows a close-up shows before and after its incident.
const marginRows = 250

// A tracedGroup makes the views of one group: one of all rows, and one around each incident.
type tracedGroup struct {
	name string
	step float64
	// traced is false once there are too many groups.
	traced         bool
	whole, closeUp *view
	// open says that an incident is under way, and quiet counts the rows since a flag.
	open        bool
	rows, quiet int
	// latest is a ring of rows.
	latest []moment
}

type moment struct {
	at     float64
	values []float32
}

func (g *tracedGroup) newView(at float64, values int) *view {
	return &view{trace: newTrace(values, at-g.step/2, g.step), group: g.name, blame: map[string]float64{}}
}

// add takes in a row, and returns the close-up that is now complete, if any.
func (g *tracedGroup) add(at float64, values []float32, score evoae.Score, endsIncident bool) (complete *view) {
	if g.whole == nil {
		g.whole, g.latest = g.newView(at, len(values)), make([]moment, marginRows)
		g.latest[0].at = at
	}
	if g.quiet++; !g.open && (score.Anomaly || g.quiet > marginRows) {
		complete, g.closeUp = g.closeUp, nil
	}
	if score.Anomaly && !g.open {
		first := max(0, g.rows-marginRows)
		g.closeUp = g.newView(g.latest[first%marginRows].at, len(values))
		for row := first; row < g.rows; row++ {
			g.closeUp.add(g.latest[row%marginRows].at, g.latest[row%marginRows].values)
		}
	}
	if g.whole.show(at, values, score, g.open); g.closeUp != nil {
		g.closeUp.show(at, values, score, g.open)
	}
	if score.Anomaly {
		g.open, g.quiet = !endsIncident, 0
	}
	slot := &g.latest[g.rows%marginRows]
	slot.at, slot.values, g.rows = at, append(slot.values[:0], values...), g.rows+1
	return complete
}
