//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func (p *process) seconds() float64 {
	start := time.Now()
	<-p.ended
	took := time.Since(start).Seconds()
	p.wantExit(0)
	return took
}

// BenchmarkWorkers times one study of runs of a few seconds: locally, on one worker and on two.
func BenchmarkWorkers(b *testing.B) {
	l := newLab(b, strings.NewReplacer("150_000", "500_000", "50ms", "30s").Replace(slow(8)))
	local := l.evoae("study s.toml -o here --threads 1").seconds()
	l.worker()
	one := l.cluster("study s.toml -o one").seconds()
	l.worker()
	two := l.cluster("study s.toml -o two").seconds()
	b.ReportMetric(local, "s-local")
	b.ReportMetric(one, "s-one-worker")
	b.ReportMetric(two, "s-two-workers")
	b.ReportMetric(one/two, "speedup")
}

// BenchmarkOverhead gives the time that a run takes on one worker beyond what it takes locally.
// The large runs have the model of Khan's Experiment 4, on few rows.
func BenchmarkOverhead(b *testing.B) {
	const runs = 100
	var wide strings.Builder
	for range 20 {
		for column := range 784 {
			fmt.Fprintf(&wide, "%d%c", rand.IntN(256), ",\n"[column/783])
		}
	}
	large := fmt.Sprintf("data = 'wide.csv'\nhidden = [500, 250, 100, 50]\ngenerations = 1\nbaselines = []\nruns = %d\n[[method]]\nname = 'sgd'\n", runs)
	for _, model := range [][2]string{{"tiny", tiny(runs)}, {"large", large}} {
		for _, store := range []string{"folder", "bucket"} {
			b.Run(model[0]+"/"+store, func(b *testing.B) {
				l := newLab(b, model[1])
				if l.write("wide.csv", wide.String()); store == "bucket" {
					l.useBucket()
				}
				local := l.evoae("study s.toml -o here --threads 1").seconds()
				l.worker()
				l.cluster("study s.toml -o warm").seconds() // SeaweedFS holds up its first writes.
				b.ReportMetric(1000*(l.cluster("study s.toml -o there").seconds()-local)/runs, "ms/run")
			})
		}
	}
}

// BenchmarkTenThousandRuns reports what a large study takes of Temporal's limits.
func BenchmarkTenThousandRuns(b *testing.B) {
	const runs = 10_000
	l := newLab(b, tiny(runs))
	l.cluster("worker --threads 8")
	submitter := l.cluster("study s.toml -o there")
	b.ReportMetric(submitter.seconds(), "s")
	most := l.wantWithinLimits(submitter.studyID(), runs)
	b.ReportMetric(float64(most.events), "events")
	b.ReportMetric(float64(most.bytes), "history-bytes")
	b.ReportMetric(float64(most.pending), "pending")
	b.ReportMetric(float64(most.eventBytes), "event-bytes")
}
