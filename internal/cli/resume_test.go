package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evoae/evoae"
)

// everyRecipe gives each method a short run with two layers and a classifier,
// and adds the runs that have phases of their own.
func everyRecipe() map[string]string {
	recipes := map[string]string{}
	for _, method := range evoae.Methods() {
		flags := "--label state --hidden 4,2 --method " + method.Name
		if slices.Contains(method.Refuses, "generations") {
			flags += " --epochs 30"
		} else {
			flags += " --generations 30"
		}
		recipes[method.Name] = flags
	}
	recipes["layerwise"] = recipes["pso"] + " --layerwise"
	recipes["finetune"] = recipes["adam"] + " --finetune --set finetune-epochs=10"
	recipes["sparse"] = recipes["adam"] + " --sparsity 0.5"
	recipes["anomaly"] = "--task anomaly --ignore state --epochs 10"
	return recipes
}

func TestSameBytesOnAnyThreadsAndAfterKills(t *testing.T) {
	for name, flags := range everyRecipe() {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			training := "train rows.csv --seed 0 " + flags
			for _, threads := range []int{1, 2, 7} {
				f.run(fmt.Sprintf("%s -o m%d --threads %[2]d", training, threads), 0)
			}
			// A run can outpace its killer on a busy machine.
			f.await("a kill that leaves a checkpoint", func() bool { return f.killRepeatedly(training+" -o m --resume") > 0 })
			for _, other := range []string{"m2", "m7", "m"} {
				if f.read(other) != f.read("m1") {
					t.Errorf("%s differs from the unbroken run on one thread", other)
				}
			}
			f.wantFiles("m m1 m2 m7 rows.csv")
		})
	}
}

// killRepeatedly takes a run to its end through a series of kills, each at a
// random moment after a new checkpoint. As a checkpoint follows every step,
// most kills land in the middle of writing one.
func (f folder) killRepeatedly(training string) (kills int) {
	const mostKills = 6
	random := rand.New(rand.NewPCG(1, 2))
	for ; kills < mostKills; kills++ {
		p := f.evoae(fmt.Sprintf("%s --checkpoint-every 0 --threads %d", training, 1+kills%3))
		f.must(p.Start())
		ended := make(chan error, 1)
		go func() { ended <- p.Wait() }()
		for range 1 + random.IntN(16) {
			last := f.stat("m.checkpoint")
			f.await("a checkpoint", func() bool { return len(ended) > 0 || isNewer(f.stat("m.checkpoint"), last) })
		}
		time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
		killed := p.Process.Kill() == nil
		outcome := <-ended
		if !killed || outcome == nil || strings.Contains(p.messages.String(), "evoae:") {
			f.wantExit(p, outcome, 0)
			return kills
		}
	}
	f.run(training, 0)
	return kills
}

func isNewer(now, last os.FileInfo) bool {
	return now != nil && (last == nil || !os.SameFile(now, last) || now.ModTime().After(last.ModTime()))
}

// endlessTraining would run for hours.
const endlessTraining = "train rows.csv -o m --ignore state --method pso --code 2 --generations 1e9 --checkpoint-every 1ms"

func (f folder) startEndless() *process {
	p := f.evoae(endlessTraining)
	f.must(p.Start())
	f.await("a checkpoint", func() bool { return f.stat("m.checkpoint") != nil })
	return p
}

func TestCheckpointIsNeverLostOrMisused(t *testing.T) {
	f := newFolder(t)
	f.run(quickTraining, 0)
	old := f.read("m")
	f.write("other.csv", sensorTable(80, 2, 0))
	p := f.startEndless()
	f.must(p.Process.Kill())
	_ = p.Wait()
	good := f.read("m.checkpoint")

	f.run(endlessTraining, 1, "m.checkpoint", "--resume")
	f.run(endlessTraining+" --resume --seed 5", 1, "seed", `"5"`)
	f.run(strings.Replace(endlessTraining, "rows.csv", "other.csv", 1)+" --resume", 1, "another run")
	if f.read("m.checkpoint") != good {
		t.Error("a refused run changed the checkpoint")
	}
	for _, length := range []int{0, 10, 100, len(good) / 2, len(good) - 1} {
		f.write("m.checkpoint", good[:length])
		f.run(endlessTraining+" --resume", 1, "m.checkpoint", "damaged")
		if f.read("m.checkpoint") != good[:length] {
			t.Error("a refused run changed the cut checkpoint")
		}
	}
	if f.read("m") != old {
		t.Error("the old model changed")
	}
}
