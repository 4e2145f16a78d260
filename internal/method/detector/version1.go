package detector

import (
	"github.com/evoae/evoae/internal/method"
	"github.com/evoae/evoae/internal/model"
)

// A checkpoint of format version 1 holds networks that fit the rows, units and stand-ins of that release.

func beganInVersion1(r *method.Request) bool { return r.Origin == 1 }

func planOfVersion1(p plan, r *method.Request) plan {
	p.split, p.unitRows = splitOfVersion1(p.split, r), min(4096, max(256, (1<<20)/p.schema.Width()))
	p.measuredRows, p.projectMembers = p.unitRows, false
	return p
}

func splitOfVersion1(s split, r *method.Request) split {
	if s.source == model.Periods {
		s.order, _ = r.Schema.Chronology(r.Table)
		s.source = model.Latest
	}
	switch count := len(s.order); {
	case !s.spare && s.standIns == 0:
	case s.source == model.Latest:
		s.first, s.standIns, s.spare = s.parts-1, 1, false
	case count >= 20_000:
		s.parts, s.first, s.standIns, s.spare = 2, 1, 0, true
	case count >= 2000:
		s.parts, s.standIns, s.spare = 3, 3, false
	default:
		s.standIns, s.spare = s.parts, false
	}
	return s
}
